import { round } from '../../node/model/numbers.ts';

/** In a short run, the fraction of a second that is in flight at the last instant would decide the share by chance. */
const IN_FLIGHT_SECONDS = 2;

/** Of the input up to 2 s before the end, the share that was processed by the end. There is a sample for each second. */
export function settledPercent(samples: readonly { readonly offered: number; readonly processed: number }[]): number {
  const [due, done] = [samples.at(-1 - IN_FLIGHT_SECONDS)?.offered ?? NaN, samples.at(-1)?.processed ?? NaN];
  return round(Math.min(100, (100 * done) / due), 2);
}
