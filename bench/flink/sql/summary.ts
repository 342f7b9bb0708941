import { mean, round, sum } from '../../../node/model/numbers.ts';
import { settledPercent } from '../in-flight.ts';
import { REFRESH_SECONDS, type SourceName } from './cases.ts';
import type { Sample } from './watch.ts';

const DELAY_TOLERANCE = 0.3;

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

/** The share of the seconds in which the delay shown was within 30% or one refresh of the true one. Unknown is not. */
export function truthfulPercent(samples: readonly Sample[], source: SourceName): number {
  const isTruthful = ({ shown, trueDelaySeconds }: Sample): boolean =>
    Math.abs((shown[source]?.delaySeconds ?? Infinity) - trueDelaySeconds) <=
    Math.max(DELAY_TOLERANCE * trueDelaySeconds, REFRESH_SECONDS[source]);
  return round(100 * mean(samples.map((sample) => Number(isTruthful(sample)))), 1);
}
