// An evolution strategy over the tuned values. Each generation meets fresh noise, so no value is fitted to one seed.
import type { Tuning } from '../../node/control/tuning.ts';
import { clamp, sum } from '../../node/model/numbers.ts';
import { gaussian, seededRandom } from '../../node/model/random.ts';

type Name = keyof Tuning;

/** Where each value still means what its name says. One that is not here counts readings, and is not searched. */
const RANGES: Readonly<Record<Exclude<Name, 'settleReadings'>, readonly [number, number]>> = {
  slowWeight: [0.015, 0.06],
  quickWeight: [0.08, 0.3],
  noise: [0.008, 0.025],
  notable: [0.05, 0.1],
  reach: [0.2, 0.45],
  blindHeadroom: [0.015, 0.08],
  unmeasuredHeadroom: [0.06, 0.2],
  catchUpLinear: [0.03, 0.4],
  catchUpCubic: [1, 6],
  boostGrowth: [2, 6],
  levelLateness: [0.2, 0.6],
  workOverIdle: [0.8, 4],
  slopeUp: [1, 3],
  slopeDown: [0.2, 1],
  leastYield: [0.75, 0.9],
  landingFrom: [0.04, 0.3],
  softLanding: [0.15, 0.7],
  firstStep: [0.12, 0.5],
  shortestStep: [0.001, 0.01],
  blindStep: [0.015, 0.1],
  freeStep: [0.08, 0.5],
  stepGrowth: [1.2, 2.5],
  shareOfSlack: [0.15, 0.6],
  trialLateness: [0.12, 0.35],
  restIntervals: [2, 10],
  blindRestIntervals: [10, 60],
  nearLimitStep: [0.005, 0.02],
  dipShare: [0.6, 0.88],
  burstLateness: [0.35, 0.7],
  slackTarget: [0.5, 0.85],
  slackLowerGain: [0.03, 0.2],
  slackRaiseGain: [0.06, 0.4],
  slackFreeStep: [0.05, 0.5],
  slackSlope: [0.6, 2],
};
const NAMES = Object.keys(RANGES) as (keyof typeof RANGES)[];

/** Each is tried in both directions. */
const DIRECTIONS = 8;
/** The deviation of a trial, as a share of each range on a scale of logarithms. It falls to half by the last generation. */
const FIRST_SPREAD = 0.14;

/** `tuning`, with each value moved by its share of its range. */
function moved(tuning: Tuning, shares: readonly number[]): Tuning {
  const values = NAMES.map((name, index) => {
    const [low, high] = RANGES[name];
    return [
      name,
      Number(clamp(tuning[name] * (high / low) ** (shares[index] ?? 0), low, high).toPrecision(3)),
    ] as const;
  });
  return { ...tuning, ...Object.fromEntries(values) };
}

/** Yields the centre after each generation. It moves to a mean of the better half, weighted by rank. */
export function* search(
  start: Tuning,
  generations: number,
  firstSeed: number,
  meritOf: (tuning: Tuning, seed: number) => number,
): Generator<Tuning> {
  const random = seededRandom(firstSeed);
  const weights = Array.from({ length: DIRECTIONS }, (_, rank) => Math.log((DIRECTIONS + 0.5) / (rank + 1)));
  let centre = start;
  for (let generation = 0; generation < generations; generation++) {
    const spread = FIRST_SPREAD * (1 - generation / generations / 2);
    const ranked = weights
      .map(() => NAMES.map(() => gaussian(random) * spread))
      .flatMap((shares) => [shares, shares.map((share) => -share)])
      .map((shares) => ({ shares, merit: meritOf(moved(centre, shares), firstSeed + generation) }))
      .sort((a, b) => b.merit - a.merit);
    const step = NAMES.map(
      (_, index) => sum(weights.map((weight, rank) => weight * (ranked[rank]?.shares[index] ?? 0))) / sum(weights),
    );
    centre = moved(centre, step);
    yield centre;
  }
}
