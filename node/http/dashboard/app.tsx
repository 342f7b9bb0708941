import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import type { StatusAnswer } from '../../api/answers.ts';
import { Answer } from './answer.tsx';
import { Budget } from './budget.tsx';
import { Curves } from './curves.tsx';
import { Decisions } from './decisions.tsx';
import { moment, sentence } from './format.ts';
import { History } from './history.tsx';
import { Hosts } from './hosts.tsx';
import { Mesh } from './mesh.tsx';
import { usePolled, type Polled } from './polled.ts';
import { scopeOf, useScope, type Scope } from './scope.ts';
import { Badge } from './widgets.tsx';

function warningsOf({ leader, paused, problem, budget, reload }: StatusAnswer): string[] {
  return [
    problem !== null && `${sentence(problem)}.`,
    leader === null && 'There is no leader. Caps end with their leases, and the original limits return.',
    paused && 'The cluster is paused, so no cap is set.',
    budget?.breach && `The budget is not kept: ${budget.breach}.`,
    reload?.error && `The last reload was refused, and the old settings stay: ${reload.error}`,
  ].filter((warning) => typeof warning === 'string');
}

function Notices({ answer, atMs, failing }: Polled<StatusAnswer>): JSX.Element {
  const gone = answer
    ? `The agent on ${answer.self} is not answering. What you see is from ${moment(atMs)}. Any other agent has this page too.`
    : 'The agent is not answering.';
  return (
    <div role="alert">
      {failing && <p class="notice bad">{gone}</p>}
      {!failing &&
        answer &&
        warningsOf(answer).map((warning) => (
          <p key={warning} class="notice warn">
            {warning}
          </p>
        ))}
    </div>
  );
}

function Cluster({ status }: { status: StatusAnswer }): JSX.Element {
  const [scope, setScope] = useScope([
    ...status.nodes.map(({ name }) => scopeOf('host', name)),
    ...status.jobs.map(({ name }) => scopeOf('job', name)),
  ]);
  const show = (next: Scope): void => {
    setScope(next);
    document.getElementById('history')?.scrollIntoView({ block: 'nearest' });
  };
  return (
    <>
      <Answer status={status} show={show} />
      <div class="row narrow-wide">
        <Mesh status={status} show={show} />
        <Hosts status={status} show={show} />
      </div>
      <History status={status} scope={scope} setScope={setScope} />
      <div class="row halves">
        <Curves scope={scope} />
        <Budget status={status} />
      </div>
      <Decisions scope={scope} hosts={status.nodes.length} />
    </>
  );
}

export function App(): JSX.Element {
  const polled = usePolled<StatusAnswer>('v1/status', 1000);
  const { answer: status, failing } = polled;
  useEffect(() => {
    document.title = [...(failing ? ['Not answering'] : []), ...(status ? [status.self] : []), 'wattmesh'].join(' · ');
  }, [failing, status?.self]);
  return (
    <>
      <header>
        <svg viewBox="0 0 24 24" aria-hidden="true">
          <rect width="24" height="24" rx="6" />
          <path d="M13.5 4 7 13.5h4L10.5 20 17 10.5h-4z" />
        </svg>
        <h1>wattmesh</h1>
        <p>{status && `seen from ${status.self}`}</p>
        <Badge tone={failing ? 'bad' : status ? 'good' : 'plain'}>
          {failing ? 'Not answering' : status ? 'Live' : 'Connecting'}
        </Badge>
      </header>
      <main class={failing ? 'stale' : undefined}>
        <Notices {...polled} />
        {status && <Cluster status={status} />}
      </main>
      <footer>
        Watts are those of the CPU packages, not of whole machines. {status && `Version ${status.version}. `}
        <a href="openapi.json">API</a> · <a href="metrics">Metrics</a>
      </footer>
    </>
  );
}
