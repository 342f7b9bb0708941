// Finds the parameters with which a published strategy saves most on one case while meeting the objective.
// It is tuned with hindsight on the very trace that judges it.
import { CAP_STEP_WATTS } from '../../node/control/strategy.ts';
import { wattsAtSpeed } from '../../node/model/cpu-curve.ts';
import type { StrategyName } from '../../node/model/strategy-names.ts';
import { STUDY_DEFAULTS } from '../../node/sim/study/defaults.ts';
import type { StrategyResult } from '../../node/sim/study/result.ts';
import type { Study } from '../../node/sim/study/study.ts';
import { Trace } from '../../node/model/trace.ts';
import { measure, meetsObjective, type Parameters } from './cases.ts';

const DIGEST = { pieces: 8, pieceSeconds: 600, rampSeconds: 60 };
const MOST_CANDIDATES = 40;
const MOST_FULL_RUNS = 4;
/** What a p99 delay of e times the objective costs the climb, as a share of the ideal saving. */
const LATENESS_PENALTY = 0.5;

/** Watts are shares of the CPU's range from idle to full load. */
const AXES = {
  wait: { start: 0, values: [2, 4, 8, 16, 30, 60, 120] },
  margin: { start: 4, values: [0.01, 0.02, 0.04, 0.06, 0.09, 0.13, 0.2, 0.3] },
  step: { start: 3, values: [0.005, 0.01, 0.02, 0.04, 0.08, 0.16, 0.32] },
  changeThreshold: { start: 2, values: [0.03, 0.06, 0.1, 0.15, 0.2, 0.3, 0.5] },
  tolerance: { start: 2, values: [0.01, 0.02, 0.05, 0.09, 0.14] },
};
type Axis = keyof typeof AXES;
type Position = Readonly<Partial<Record<Axis, number>>>;

export interface Tuned {
  readonly parameters: Parameters;
  readonly result: StrategyResult;
}

/** Pieces from all over the trace, joined by ramps, so that a candidate takes a fraction of the time. */
function digestOf(study: Study): Study {
  const { pieces, pieceSeconds, rampSeconds } = DIGEST;
  const whole = study.trace;
  if (whole.durationSeconds <= pieces * (pieceSeconds + rampSeconds)) return study;
  const samples = Array.from({ length: pieces }, (_, i) =>
    whole
      .stretch(((i + 0.5) * whole.durationSeconds) / pieces - pieceSeconds / 2, pieceSeconds)
      .samples.map(({ seconds, rate }) => ({ seconds: seconds + i * (pieceSeconds + rampSeconds), rate })),
  );
  const trace = new Trace(samples.flat());
  return { ...study, trace, peakShare: (STUDY_DEFAULTS.peakShare * trace.peakRate) / whole.peakRate };
}

/** Null off the grid, and where the configuration would refuse them. */
function parametersAt(position: Position, { cpu }: Study): Parameters | null {
  const at = (axis: Axis): number => AXES[axis].values[position[axis] ?? AXES[axis].start] ?? NaN;
  const rangeWatts = wattsAtSpeed(cpu, 1) - wattsAtSpeed(cpu, 0);
  const watts = (axis: Axis): number => Math.ceil((at(axis) * rangeWatts) / CAP_STEP_WATTS) * CAP_STEP_WATTS;
  const [tolerance, changeThreshold] = [at('tolerance'), at('changeThreshold')];
  if (Number.isNaN(at('wait') + at('step') + at('margin')) || !(changeThreshold > tolerance)) return null;
  return { stepWatts: watts('step'), wait: `${at('wait')}s`, tolerance, changeThreshold, marginWatts: watts('margin') };
}

function merit({ shareOfIdeal, p99DelaySeconds }: StrategyResult): number {
  const lateness = Math.max(0, Math.log(p99DelaySeconds / STUDY_DEFAULTS.maxDelaySeconds));
  return (shareOfIdeal ?? 0) - LATENESS_PENALTY * lateness;
}

/** Coordinate ascent: along each axis for as long as that gains, round after round. Returns all that it tried. */
function climb(study: Study, strategy: StrategyName): Tuned[] {
  const tried = new Map<string, Tuned>();
  const meritAt = (position: Position): number => {
    const parameters = parametersAt(position, study);
    const key = JSON.stringify(parameters);
    if (parameters && !tried.has(key) && tried.size < MOST_CANDIDATES) {
      tried.set(key, { parameters, result: measure(study, strategy, parameters) });
    }
    const result = tried.get(key)?.result;
    return result ? merit(result) : -Infinity;
  };

  let best: Position = {};
  const moved = (axis: Axis, by: number): Position => ({ ...best, [axis]: (best[axis] ?? AXES[axis].start) + by });
  for (let before: Position | null = null; before !== best;) {
    before = best;
    for (const axis of Object.keys(AXES) as Axis[]) {
      for (const by of [-1, 1]) while (meritAt(best) < meritAt(moved(axis, by))) best = moved(axis, by);
    }
  }
  return [...tried.values()];
}

/** Those that meet the objective by their saving, then the others by their delay. */
function bestFirst({ result: a }: Tuned, { result: b }: Tuned): number {
  if (meetsObjective(a) && meetsObjective(b)) return b.savedPercent - a.savedPercent;
  return a.p99DelaySeconds - b.p99DelaySeconds;
}

/** Those that no other beats in both delay and saving, from the most careful to the boldest. */
function frontOf(candidates: readonly Tuned[]): Tuned[] {
  const front: Tuned[] = [];
  for (const next of candidates.toSorted((a, b) => a.result.p99DelaySeconds - b.result.p99DelaySeconds)) {
    if (next.result.savedPercent > (front.at(-1)?.result.savedPercent ?? -Infinity)) front.push(next);
  }
  return front;
}

/** The digest may be kinder or harsher than the whole trace, so runs on that bisect the front for the boldest on time. */
export function tune(study: Study, strategy: StrategyName): Tuned {
  let front = frontOf(climb(digestOf(study), strategy));
  let index = Math.max(
    0,
    front.findLastIndex(({ result }) => meetsObjective(result)),
  );
  const full: Tuned[] = [];
  for (let next = front[index]; next && full.length < MOST_FULL_RUNS; next = front[index]) {
    const result = measure(study, strategy, next.parameters);
    full.push({ parameters: next.parameters, result });
    front = meetsObjective(result) ? front.slice(index + 1) : front.slice(0, index);
    index = Math.floor(front.length / 2);
  }
  return full.sort(bestFirst)[0] as Tuned;
}
