import { UserError } from '../../node/model/errors.ts';
import { formatDuration } from '../../node/config/fields.ts';
import { readTrace } from '../../node/config/csv/trace-file.ts';
import { sum } from '../../node/model/numbers.ts';

/** Points of the trace that are averaged into one second of the run. */
const POINTS = 64;

export interface Stretch {
  readonly trace?: string | undefined;
  readonly steady?: boolean;
  /** In milliseconds. */
  readonly from: number;
  readonly span: number;
}

/** The load in each of `seconds`, as a share of the highest: a stretch of a trace, sped up, or else a dip by half. */
export function loadShape({ trace: file, steady, from: fromMs, span: spanMs }: Stretch, seconds: number): number[] {
  const times = Array.from({ length: seconds }, (_, second) => second);
  if (steady) return times.map(() => 1);
  if (file === undefined) return times.map((second) => 0.75 + 0.25 * Math.cos((2 * Math.PI * second) / seconds));

  const whole = readTrace(file);
  if (fromMs / 1000 >= whole.durationSeconds) {
    throw new UserError(
      `${file} ends after ${formatDuration(whole.durationSeconds * 1000)}`,
      'Choose an earlier --from',
    );
  }
  const trace = whole.stretch(fromMs / 1000, spanMs / 1000);
  const rateAt = (second: number): number => trace.rateAt((second / seconds) * trace.durationSeconds);
  const rates = times.map((second) =>
    sum(Array.from({ length: POINTS }, (_, point) => rateAt(second + point / POINTS))),
  );
  const peak = Math.max(...rates);
  if (peak === 0) throw new UserError(`${file} has no load in that stretch`, 'Choose another with --from and --span');
  return rates.map((rate) => rate / peak);
}
