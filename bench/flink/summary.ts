import { mean, quantile, round, sum } from '../../node/model/numbers.ts';
import { MAX_DELAY_SECONDS } from './fleet.ts';
import { settledPercent } from './in-flight.ts';
import type { Sample } from './run.ts';

export interface Summary {
  readonly offered: number;
  /** Of the records offered, those that had reached the last stage at the end, with no time given to catch up. */
  readonly processedPercent: number;
  /** The same without the input of the last 2 s. */
  readonly settledPercent: number;
  /** Modelled, as is the saving. */
  readonly meanWatts: number;
  readonly hostWatts: readonly number[];
  /** Against the same CPU time with no cap. */
  readonly savedPercent: number;
  readonly medianDelaySeconds: number;
  readonly worstDelaySeconds: number;
  /** The same two, as the agents saw them. */
  readonly medianSeenDelaySeconds: number;
  readonly worstSeenDelaySeconds: number;
  /** The share of the seconds in which the delay was within the job's objective. */
  readonly onTimePercent: number;
  /** Between the rate and the hosts' mean cap, over the seconds in which all were capped. Null if either stood still. */
  readonly capLoadCorrelation: number | null;
}

function correlation(pairs: readonly (readonly [number, number])[]): number | null {
  const [meanX, meanY] = [mean(pairs.map(([x]) => x)), mean(pairs.map(([, y]) => y))];
  const moment = (of: (x: number, y: number) => number): number => sum(pairs.map(([x, y]) => of(x - meanX, y - meanY)));
  const spread = Math.sqrt(moment((x) => x * x) * moment((_, y) => y * y));
  return spread > 1e-6 ? round(moment((x, y) => x * y) / spread, 2) : null;
}

/** Sums up the samples after the first `skipped`. */
export function summarise(all: readonly Sample[], skipped = 0): Summary {
  const samples = all.slice(skipped);
  const gain = (key: 'offered' | 'processed' | 'joules' | 'uncappedJoules'): number =>
    (all.at(-1)?.[key] ?? 0) - (all[skipped - 1]?.[key] ?? 0);
  const delays = samples.map(({ delaySeconds }) => delaySeconds);
  const seen = samples.flatMap(({ seenDelaySeconds }) => seenDelaySeconds ?? []);
  const capped = samples.filter(({ hosts }) => hosts.every(({ capWatts }) => capWatts !== null));
  const hostWatts = (samples[0]?.hosts ?? []).map((_, index) =>
    mean(samples.map(({ hosts }) => hosts[index]?.watts ?? 0)),
  );
  return {
    offered: gain('offered'),
    processedPercent: round(Math.min(100, (100 * gain('processed')) / gain('offered')), 2),
    settledPercent: settledPercent(all),
    meanWatts: round(sum(hostWatts), 1),
    hostWatts: hostWatts.map((watts) => round(watts, 1)),
    savedPercent: round(100 * (1 - gain('joules') / gain('uncappedJoules')), 1),
    medianDelaySeconds: round(quantile(delays, 0.5) ?? 0, 2),
    worstDelaySeconds: round(quantile(delays, 1) ?? 0, 2),
    medianSeenDelaySeconds: round(quantile(seen, 0.5) ?? NaN, 2),
    worstSeenDelaySeconds: round(quantile(seen, 1) ?? NaN, 2),
    onTimePercent: round(100 * mean(delays.map((delay) => Number(delay <= MAX_DELAY_SECONDS))), 1),
    capLoadCorrelation: correlation(
      capped.map(({ rate, hosts }) => [rate, mean(hosts.map((host) => host.capWatts ?? 0))]),
    ),
  };
}
