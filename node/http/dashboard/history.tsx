import type { JSX } from 'preact';
import type { StatusAnswer } from '../../api/answers.ts';
import type { ExplainAnswer } from '../../api/events-answer.ts';
import { useState } from 'preact/hooks';
import { RANGES, type Range, type SeriesAnswer } from '../../api/series-answer.ts';
import { compact, seconds, watts } from './format.ts';
import { Plot, type PlotLine } from './plot.tsx';
import { usePolled } from './polled.ts';
import { nameIn, scopeOf, type Scope } from './scope.ts';
import { Card, Choice } from './widgets.tsx';

const HEIGHT = 170;
const POWER: PlotLine[] = [
  { label: 'used', colour: 'used', look: 'area' },
  { label: 'cap', colour: 'cap', look: 'dashed' },
];
const THROUGHPUT: PlotLine[] = [{ label: 'records/s', colour: 'flow', look: 'area' }];
const DELAY: PlotLine[] = [
  { label: 'worst', colour: 'delay', look: 'area' },
  { label: 'objective', colour: 'bad', look: 'dashed' },
];

interface HistoryProps {
  readonly status: StatusAnswer;
  readonly scope: Scope;
  readonly setScope: (scope: Scope) => void;
}

/** Null unless all jobs in the scope have the same. */
function objectiveOf({ jobs }: StatusAnswer, scope: Scope): number | null {
  const [host, job] = [nameIn(scope, 'host'), nameIn(scope, 'job')];
  const within = jobs.filter(({ name, hosts }) => name === (job ?? name) && (host === null || hosts.includes(host)));
  const [first = null, ...others] = new Set(within.map(({ intent }) => intent.maxDelaySeconds));
  return others.length === 0 ? first : null;
}

function Charts({ series, objective }: { series: SeriesAnswer | null; objective: number | null }): JSX.Element {
  const { start = '', stepSeconds = 0, wattsOrigins = [], unknownHosts = [] } = series ?? {};
  const times = unknownHosts.map((_, index) => Date.parse(start) / 1000 + index * stepSeconds);
  const of = (figure: 'watts' | 'capWatts' | 'throughput' | 'delaySeconds'): (number | null)[] => [
    ...(series?.[figure] ?? []),
  ];
  const delays = [of('delaySeconds'), ...(objective === null ? [] : [times.map(() => objective)])];
  const partial = unknownHosts.some((hosts, index) => hosts && series?.watts[index] !== null);
  return (
    <>
      <div class="row thirds">
        <Plot
          title={['Power', ...wattsOrigins].join(', ')}
          lines={POWER}
          data={[times, of('watts'), of('capWatts')]}
          height={HEIGHT}
          format={watts}
        />
        <Plot title="Throughput" lines={THROUGHPUT} data={[times, of('throughput')]} height={HEIGHT} format={compact} />
        <Plot
          title="Delay"
          lines={DELAY.slice(0, delays.length)}
          data={[times, ...delays]}
          height={HEIGHT}
          format={seconds}
        />
      </div>
      {partial && <p class="note">For a part of this time some hosts were unknown, and the sums leave them out.</p>}
    </>
  );
}

export function History({ status, scope, setScope }: HistoryProps): JSX.Element {
  const [range, setRange] = useState<Range>('5m');
  const host = nameIn(scope, 'host');
  const series = usePolled<SeriesAnswer>(`v1/series?range=${range}&${scope}`, 2000).answer;
  const why = usePolled<ExplainAnswer>(host === null ? null : `v1/explain/${encodeURIComponent(host)}`, 2000).answer;
  const options = (kind: 'host' | 'job', items: readonly { name: string }[]): JSX.Element[] =>
    items.map(({ name }) => (
      <option key={name} value={scopeOf(kind, name)}>
        {name}
      </option>
    ));
  const tools = (
    <>
      <select aria-label="Show" value={scope} onChange={(event) => setScope(event.currentTarget.value)}>
        <option value="">Whole cluster</option>
        <optgroup label="Jobs">{options('job', status.jobs)}</optgroup>
        <optgroup label="Hosts">{options('host', status.nodes)}</optgroup>
      </select>
      <Choice label="Range" options={Object.keys(RANGES) as Range[]} value={range} onChange={setRange} />
    </>
  );
  return (
    <Card id="history" title="Over time" tools={tools}>
      {host !== null && <p class="why">{why?.sentence}</p>}
      <Charts series={series} objective={objectiveOf(status, scope)} />
    </Card>
  );
}
