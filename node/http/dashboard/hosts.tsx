import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { NodeAnswer } from '../../api/answers.ts';
import { compact, seconds, sentence, watts } from './format.ts';
import { STATES, stateOf, type HostsProps } from './host-state.ts';
import { scopeOf } from './scope.ts';
import { Badge, Card, Table, type PageColumn } from './widgets.tsx';

/** More would make the rest of the page a long way off, for the eye and for the Tab key. */
const FIRST_ROWS = 8;

function columnsOf({ status, show }: HostsProps): PageColumn<NodeAnswer>[] {
  const name = (node: NodeAnswer): JSX.Element => (
    <>
      <button type="button" class="link" onClick={() => show(scopeOf('host', node.name))}>
        {node.name}
      </button>{' '}
      {node.name === status.leader && <Badge tone="lead">leader</Badge>}
    </>
  );
  const allowance: PageColumn<NodeAnswer> = {
    title: 'Allowance',
    look: 'figure extra',
    cell: (node) => watts(node.allowanceWatts),
  };
  return [
    { title: 'Host', cell: name },
    { title: 'State', cell: (node) => <Badge tone={STATES[stateOf(node, status)]}>{stateOf(node, status)}</Badge> },
    { title: 'Power', look: 'figure', cell: (node) => <span title={node.wattsOrigin ?? ''}>{watts(node.watts)}</span> },
    {
      title: 'Cap',
      look: 'figure',
      cell: (node) => (node.alive && node.capWatts === null ? 'none' : watts(node.capWatts)),
    },
    ...(status.budget ? [allowance] : []),
    { title: 'Records/s', look: 'figure extra', cell: (node) => compact(node.throughput) },
    { title: 'Delay', look: 'figure extra', cell: (node) => seconds(node.delaySeconds) },
    { title: 'Why', look: 'prose extra', cell: (node) => sentence(node.reason ?? '') },
  ];
}

export function Hosts(props: HostsProps): JSX.Element {
  const { status } = props;
  const [[filter, setFilter], [all, setAll]] = [useState(''), useState(false)];
  const many = status.nodes.length > FIRST_ROWS;
  const rank = (node: NodeAnswer): number =>
    !many ? 0 : node.name === status.leader ? -2 : ['silent', 'paused'].includes(stateOf(node, status)) ? -1 : 0;
  const found = status.nodes
    .filter((node) => `${node.name} ${stateOf(node, status)}`.toLowerCase().includes(filter.trim().toLowerCase()))
    .sort((a, b) => rank(a) - rank(b));
  const origins = [...new Set(status.nodes.flatMap((node) => (node.watts === null ? [] : [node.wattsOrigin])))];
  const tools = (
    <>
      {origins.length > 0 && <span class="note">{origins.join(' and ')} watts</span>}
      {many && (
        <input
          type="search"
          aria-label="Find hosts"
          placeholder="Name or state"
          value={filter}
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
      )}
    </>
  );
  return (
    <Card id="hosts" title="Hosts" tools={tools}>
      <Table
        label="Table of hosts"
        columns={columnsOf(props)}
        rows={all ? found : found.slice(0, FIRST_ROWS)}
        keyOf={({ name }) => name}
      />
      {found.length === 0 && <p class="empty">No host matches.</p>}
      {found.length > FIRST_ROWS && (
        <button type="button" class="link more" aria-expanded={all} onClick={() => setAll(!all)}>
          {all ? 'Show fewer' : `Show all ${found.length}`}
        </button>
      )}
    </Card>
  );
}
