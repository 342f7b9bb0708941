import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import uPlot from 'uplot';
import type { CacheAnswer, CacheEntryAnswer } from '../../api/answers.ts';
import { Plot, type PlotLine } from './plot.tsx';
import { usePolled } from './polled.ts';
import { nameIn, type Scope } from './scope.ts';
import { Card } from './widgets.tsx';

const COLOURS = ['used', 'saved', 'cap', 'flow', 'delay', 'muted'];

/** A host's newest entry is its last. */
function entriesIn(scope: Scope, entries: readonly CacheEntryAnswer[]): CacheEntryAnswer[] {
  const [host, job] = [nameIn(scope, 'host'), nameIn(scope, 'job')];
  if (host !== null) return entries.filter((entry) => entry.host === host);
  const newest = new Map(
    entries.filter(({ jobs }) => job === null || jobs.includes(job)).map((entry) => [entry.host, entry]),
  );
  return [...newest.values()].sort((a, b) => a.host.localeCompare(b.host, 'en', { numeric: true }));
}

export function Curves({ scope }: { scope: Scope }): JSX.Element {
  const cache = usePolled<CacheAnswer>('v1/cache', 10_000).answer;
  const entries = useMemo(() => entriesIn(scope, cache?.entries ?? []), [scope, cache]);
  const shown = entries.slice(0, COLOURS.length);
  const lines = shown.map(({ host, jobs, strategy }, index): PlotLine => {
    const label = nameIn(scope, 'host') === null ? host : `${jobs.join(' + ')} (${strategy})`;
    return { label, colour: COLOURS[index] ?? 'muted', look: 'dots' };
  });
  const tables = shown.map(({ points }) => [
    points.map(({ throughput }) => throughput),
    points.map(({ watts }) => watts),
  ]);
  const origins = [...new Set(shown.map(({ wattsOrigin }) => wattsOrigin))].join(' and ');
  const note = shown.length < entries.length && (
    <span class="note">
      {shown.length} of {entries.length}; choose a host to see its own
    </span>
  );
  return (
    <Card id="curves" title="Learned curves" tools={note}>
      {shown.length > 0 ? (
        <Plot
          title={`Least ${origins} watts, by records/s`}
          lines={lines}
          data={uPlot.join(tables as uPlot.AlignedData[])}
          height={200}
        />
      ) : (
        cache && <p class="empty">Nothing is learned yet. A host learns its curve while it sets caps.</p>
      )}
    </Card>
  );
}
