// Every host has a link to the leader, so a few are drawn around it. Many are drawn as tiles.
import type { JSX } from 'preact';
import type { NodeAnswer } from '../../api/answers.ts';
import { watts } from './format.ts';
import { STATES, stateOf, type HostsProps } from './host-state.ts';
import { scopeOf } from './scope.ts';
import { Badge, Card } from './widgets.tsx';

const MOST_IN_RING = 9;
const RING = { width: 320, height: 210, radiusX: 118, radiusY: 74 };
const LABEL_LENGTH = 12;

/** The end of a long name is what tells hosts apart. */
const short = (name: string): string =>
  name.length > LABEL_LENGTH ? `${name.slice(0, 4)}…${name.slice(5 - LABEL_LENGTH)}` : name;

const tip = (node: NodeAnswer, state: string): string =>
  `${node.name}: ${state}, ${watts(node.watts)} ${node.wattsOrigin ?? ''}`;

function Ring({ status, show }: HostsProps): JSX.Element {
  const { width, height, radiusX, radiusY } = RING;
  const [midX, midY] = [width / 2, height / 2 - 8];
  const others = status.nodes.filter(({ name }) => name !== status.leader);
  const placed = status.nodes.map((node) => {
    const angle =
      (2 * Math.PI * (others.indexOf(node) + 0.5)) / others.length - Math.PI / (others.length === 1 ? 1 : 2);
    const leads = node.name === status.leader;
    return {
      node,
      leads,
      state: stateOf(node, status),
      x: leads ? midX : midX + radiusX * Math.cos(angle),
      y: leads ? midY : midY + radiusY * Math.sin(angle),
    };
  });
  return (
    <svg class="ring" viewBox={`0 0 ${width} ${height}`} aria-hidden="true">
      {status.leader !== null &&
        placed.map(({ node, x, y }) => (
          <line key={node.name} class={node.alive ? '' : 'broken'} x1={midX} y1={midY} x2={x} y2={y} />
        ))}
      {placed.map(({ node, leads, state, x, y }) => (
        <g
          key={node.name}
          class={STATES[state]}
          transform={`translate(${x} ${y})`}
          onClick={() => show(scopeOf('host', node.name))}
        >
          <title>{tip(node, state)}</title>
          {leads && <circle class="halo" r="23" />}
          <circle r={leads ? 17 : 11} />
          {leads && <path d="m0-8 2.4 5.2 5.6.6-4.2 3.8 1.2 5.6-5-2.9-5 2.9 1.2-5.6-4.2-3.8 5.6-.6z" />}
          <text y={leads ? 38 : 26}>{short(node.name)}</text>
        </g>
      ))}
    </svg>
  );
}

function Tiles({ status, show }: HostsProps): JSX.Element {
  return (
    <div class="tiles" aria-hidden="true">
      {status.nodes.map((node) => {
        const state = stateOf(node, status);
        return (
          <i
            key={node.name}
            class={STATES[state]}
            title={tip(node, state)}
            onClick={() => show(scopeOf('host', node.name))}
          >
            {node.name === status.leader && '★'}
          </i>
        );
      })}
    </div>
  );
}

/** The drawing is for the eye and the mouse. The table beside it has the same for a keyboard or a screen reader. */
export function Mesh(props: HostsProps): JSX.Element {
  const { nodes, leader, term } = props.status;
  const states = nodes.map((node): string => stateOf(node, props.status));
  return (
    <Card
      id="mesh"
      title="Mesh"
      tools={
        <span class="note">
          {leader === null ? 'no leader' : `${leader} leads`} in term {term}
        </span>
      }
    >
      {nodes.length <= MOST_IN_RING ? <Ring {...props} /> : <Tiles {...props} />}
      <p class="legend">
        {Object.entries(STATES)
          .filter(([state]) => states.includes(state))
          .map(([state, tone]) => (
            <Badge key={state} tone={tone}>
              {states.filter((each) => each === state).length} {state}
            </Badge>
          ))}
      </p>
    </Card>
  );
}
