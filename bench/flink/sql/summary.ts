import { mean, round, sum } from '../../../node/model/numbers.ts';
import { settledPercent } from '../in-flight.ts';
import { REFRESH_SECONDS, type SourceName } from './cases.ts';
import type { Sample } from './watch.ts';

const DELAY_TOLERANCE = 0.3;
/** The agents' own, which a figure waits for after its refresh. */
const INTERVAL_SECONDS = 1;

export interface Summary {
  readonly seconds: number;
  readonly load: number;
  /** Of the rows offered, with no time given to catch up. */
  readonly processedPercent: number;
  /** The same without the input of the last 2 s. */
  readonly settledPercent: number;
  /** Of the time, that in which the true delay was within the objective. */
  readonly onTimePercent: number;
  readonly worstDelaySeconds: number;
  readonly cappedSeconds: number;
  /** Modelled, against the same CPU time with no cap. */
  readonly savedPercent: number;
}

export function summarise(samples: readonly Sample[]): Summary {
  const all = (key: 'load' | 'onTimeShare' | 'worstDelaySeconds' | 'watts' | 'uncappedWatts'): number[] =>
    samples.map((sample) => sample[key]);
  const { offered = NaN, processed = NaN } = samples.at(-1) ?? {};
  return {
    seconds: samples.length,
    load: round(mean(all('load')), 2),
    processedPercent: round((100 * processed) / offered, 2),
    settledPercent: settledPercent(samples),
    onTimePercent: round(100 * mean(all('onTimeShare')), 1),
    worstDelaySeconds: Math.max(...all('worstDelaySeconds')),
    cappedSeconds: samples.filter(({ capWatts }) => capWatts !== null).length,
    savedPercent: round(100 * (1 - sum(all('watts')) / sum(all('uncappedWatts'))), 1),
  };
}

/**
 * The share of the seconds in which the delay shown was within 30% or one refresh of the true one. Unknown is not.
 * A draining job's delay falls by many seconds at once, whenever the hot partition gets its turn. So a figure is also
 * one refresh off if it is within 30% of a delay that was true one refresh and one interval ago, or since.
 */
export function truthfulPercent(samples: readonly Sample[], source: SourceName): number {
  const refreshSeconds = REFRESH_SECONDS[source];
  const isTruthful = ({ shown, trueDelaySeconds }: Sample, index: number): boolean => {
    const errorSeconds = (seconds: number): number => Math.abs((shown[source]?.delaySeconds ?? Infinity) - seconds);
    const recent = samples.slice(Math.max(0, index - refreshSeconds - INTERVAL_SECONDS), index + 1);
    return (
      errorSeconds(trueDelaySeconds) <= refreshSeconds ||
      recent.some((then) => errorSeconds(then.trueDelaySeconds) <= DELAY_TOLERANCE * then.trueDelaySeconds)
    );
  };
  return round(100 * mean(samples.map((sample, index) => Number(isTruthful(sample, index)))), 1);
}
