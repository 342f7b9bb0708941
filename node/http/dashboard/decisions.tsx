import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { CapEvent, EventsAnswer } from '../../api/events-answer.ts';
import { NOTABLE } from '../../model/event-kinds.ts';
import { count, moment, sentence, watts } from './format.ts';
import { usePolled } from './polled.ts';
import { nameIn, type Scope } from './scope.ts';
import { Badge, Card, Choice, Table, type PageColumn, type Tone } from './widgets.tsx';

const SHOWN = 8;
const TONES: Record<string, Tone> = {
  cap: 'good',
  lower: 'good',
  lift: 'warn',
  lease: 'bad',
  metrics: 'bad',
  restore: 'bad',
  fault: 'bad',
};

const limit = (value: number | null): string => (value === null ? 'none' : watts(value));

const COLUMNS: PageColumn<CapEvent>[] = [
  { title: 'Time', cell: ({ time }) => moment(time) },
  { title: 'Host', cell: ({ host }) => <span class="name">{host}</span> },
  { title: 'Kind', look: 'extra', cell: ({ kind }) => <Badge tone={TONES[kind] ?? 'plain'}>{kind}</Badge> },
  { title: 'Cap', cell: ({ oldWatts, newWatts }) => `${limit(oldWatts)} → ${limit(newWatts)}` },
  { title: 'Why', look: 'prose', cell: ({ reason }) => sentence(reason) },
  {
    title: 'Leader',
    look: 'extra',
    cell: ({ leader, term }) => (
      <span class="name">
        {leader ?? 'none'}, term {term}
      </span>
    ),
  },
];

export function Decisions({ scope, hosts }: { scope: Scope; hosts: number }): JSX.Element {
  const [which, setWhich] = useState<'all' | typeof NOTABLE>('all');
  const host = nameIn(scope, 'host');
  const query = [
    `limit=${SHOWN}`,
    ...(host === null ? [] : [scope]),
    ...(which === NOTABLE ? [`kind=${NOTABLE}`] : []),
  ];
  // Each question goes to every host.
  const everyMs = host === null ? Math.max(2000, hosts * 50) : 2000;
  const { answer } = usePolled<EventsAnswer>(`v1/events?${query.join('&')}`, everyMs);
  const tools = <Choice label="Kinds" options={['all', NOTABLE] as const} value={which} onChange={setWhich} />;
  return (
    <Card id="decisions" title={host === null ? 'Recent decisions' : `Recent decisions on ${host}`} tools={tools}>
      {answer?.events.length === 0 ? (
        <p class="empty">No change of a cap is recorded.</p>
      ) : (
        <Table
          label="Table of decisions"
          columns={COLUMNS}
          rows={answer?.events.toReversed() ?? []}
          keyOf={({ host: name, id }) => `${id} ${name}`}
        />
      )}
      {answer?.missing.length ? <p class="note">{count(answer.missing.length, 'host')} did not answer.</p> : null}
    </Card>
  );
}
