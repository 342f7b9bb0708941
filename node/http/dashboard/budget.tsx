import type { JSX } from 'preact';
import type { BudgetAnswer, JobAnswer, StatusAnswer } from '../../api/answers.ts';
import type { JobTokensAnswer, TokensAnswer } from '../../api/tokens-answer.ts';
import { total } from '../../model/figures.ts';
import { compact, sentence, watts } from './format.ts';
import { usePolled } from './polled.ts';
import { Badge, Bar, Card, Table, type PageColumn, type Tone } from './widgets.tsx';

const TONES: Record<JobAnswer['health'], Tone> = {
  healthy: 'good',
  strained: 'warn',
  held: 'warn',
  stalled: 'bad',
  late: 'bad',
  unknown: 'plain',
};

type JobRow = JobAnswer & { readonly tokens: JobTokensAnswer | undefined };

const COLUMNS: PageColumn<JobRow>[] = [
  { title: 'Job', cell: ({ name }) => <span class="name">{name}</span> },
  { title: 'Health', cell: ({ health }) => <Badge tone={TONES[health]}>{health}</Badge> },
  { title: 'Priority', look: 'figure extra', cell: ({ intent }) => intent.priority },
  { title: 'Tokens', look: 'figure', cell: ({ tokens }) => compact(tokens?.minted) },
  { title: 'Granted', look: 'figure extra', cell: ({ tokens }) => compact(tokens?.granted) },
  { title: 'Waiting', look: 'figure', cell: ({ tokens }) => compact(tokens?.waiting) },
];

function Standing({ budget, usedWatts }: { budget: BudgetAnswer | null; usedWatts: number | null }): JSX.Element {
  if (!budget?.watts) return <p class="why">No budget is set, so only the objectives decide the caps.</p>;
  const { watts: most, reservedWatts, shortfallWatts, breach } = budget;
  const [used, reserved] = [(usedWatts ?? 0) / most, (reservedWatts ?? 0) / most];
  return (
    <>
      <p class="big">
        <b class={breach === null ? undefined : 'missed'}>{watts(most)}</b>{' '}
        <span>budget, {breach === null ? 'kept' : 'not kept'}</span>
      </p>
      <Bar
        parts={[
          [used, 'used'],
          [reserved - used, 'reserved'],
        ]}
      />
      <p class="note">
        The hosts draw {watts(usedWatts)}, and their limits add up to{' '}
        {reservedWatts === null ? 'an unknown sum' : `at most ${watts(reservedWatts)}`}.
        {shortfallWatts ? ` The jobs need an estimated ${watts(shortfallWatts)} more.` : ''}
      </p>
    </>
  );
}

export function Budget({ status }: { status: StatusAnswer }): JSX.Element {
  const tokens = usePolled<TokensAnswer>('v1/tokens', 2000).answer;
  const rows = status.jobs.map((job) => ({ ...job, tokens: tokens?.jobs?.find(({ name }) => name === job.name) }));
  return (
    <Card id="budget" title="Budget and tokens">
      <Standing budget={status.budget} usedWatts={total(...status.nodes.map((node) => node.watts))} />
      {rows.length > 0 && <Table label="Table of tokens" columns={COLUMNS} rows={rows} keyOf={({ name }) => name} />}
      <p class="note">
        {tokens?.problem
          ? `${sentence(tokens.problem)}.`
          : 'Lowering a cap takes a token. Each interval a healthy job has one for each of its hosts, a strained job half as many, and any other none. Raising needs no token.'}
      </p>
    </Card>
  );
}
