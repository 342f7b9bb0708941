/**
 * Every value of the default strategy that a search may choose. `npm run bench:tune` is that search; with `--ablate`,
 * it shows what each rule earns. Shares of work are of the watts above idle, and lateness is a share of the objective.
 */
export const TUNING = {
  /** The weight of a reading in a mean over a long time, and in one over the last few. */
  slowWeight: 0.03,
  quickWeight: 0.19,
  /** A change in throughput or watts of less than this share is noise. */
  noise: 0.015,
  /** One of more than this share is a jump, a fall or a miss. */
  notable: 0.07,
  /** A point on the curve speaks for throughputs within this share of its own. */
  reach: 0.3,
  /** A stall, or a fall in demand, counts as over or as real after this many readings. */
  settleReadings: 3,

  /** Capacity beyond demand where no backlog shows promptly, and where not even busy time shows. */
  blindHeadroom: 0.033,
  unmeasuredHeadroom: 0.1,
  /** Capacity beyond demand, times the lateness and times its cube. */
  catchUpLinear: 0.13,
  catchUpCubic: 2,
  /** While a stall hides its backlog, capacity beyond demand starts at `blindHeadroom` and grows by this an interval. */
  boostGrowth: 3.5,
  /** A job with a long objective is served at its mean rate until its lateness reaches this. */
  levelLateness: 0.41,

  /** A guess at what full load adds to a package's idle power, as a multiple of it. */
  workOverIdle: 1.1,
  /** Beyond a known point, the watts of work are taken to follow the throughput this steeply. */
  slopeUp: 1.9,
  slopeDown: 0.5,
  /** The share of a cap that the firmware is taken to yield until readings show more. */
  leastYield: 0.82,
  /** A cap that is to fall by more than this share of work keeps that share of the drop for the next interval. */
  landingFrom: 0.1,
  softLanding: 0.45,

  /** Trials, as shares of work: the first, the shortest, and the longest for which no slack shows. */
  firstStep: 0.22,
  shortestStep: 0.003,
  blindStep: 0.05,
  /** The longest at a load at which the host has met its limit. */
  nearLimitStep: 0.012,
  /** While a cap does not slow the CPU at all, a trial is this share of work times the idle share. */
  freeStep: 0.2,
  /** Each that holds makes the next longer by this factor. */
  stepGrowth: 1.9,
  /** Where slack shows, a trial takes this share of it. */
  shareOfSlack: 0.38,
  /** Trials shorten as the lateness rises, and stop at this. */
  trialLateness: 0.14,
  /** After meeting its limit, a host rests for this many intervals, and as many more each time that it meets the same one. */
  restIntervals: 4,
  /** Where no backlog shows, each meeting costs delay that nothing measures, so the rest is at least this long. */
  blindRestIntervals: 30,

  /** Throughput below this share of demand is a dip, and dips that recur are a rhythm. */
  dipShare: 0.75,
  /** The lateness that the burst of a rhythm may reach. */
  burstLateness: 0.54,

  /** Latency and pressure are steered to this share of their bound. */
  slackTarget: 0.62,
  /** The share of work by which the cap falls, or rises, for each factor of e by which they are off. */
  slackLowerGain: 0.061,
  slackRaiseGain: 0.16,
  /** The share of idle time and of work by which it falls while the CPU is not yet slowed. */
  slackFreeStep: 0.22,
  /** How steeply the watts of work follow the load at one speed. */
  slackSlope: 1.0,
};

export type Tuning = Readonly<typeof TUNING>;
