// Turns the hosts' claims into what each job would gain from each number of watts.
import type { DemandEstimate, Claim } from '../../model/bounds.ts';
import { plainIntent, type Intent } from '../../model/intent.ts';
import { clamp, sum } from '../../model/numbers.ts';
import type { JobSample, Sample } from '../../model/sample.ts';
import { intentOf, serviceOf, utilityOf } from '../utility.ts';
import { wattsFor } from './demand-estimate.ts';

/** A job's level is its capacity as a share of its input, in steps of one hundredth. */
const FULL_LEVEL = 100;
/** Levels beyond the input: for its noise, and more as the backlog nears the objective. */
const SPARE = { always: 3, perLateness: 20, most: 25 };
/** What a level beyond the input is worth, beside one below it. Utility alone would leave a backlog standing. */
const SPARE_WORTH = 0.4;
/** Where no backlog shows, a saturated job is taken to have this much more input than it processes. */
const HIDDEN_INPUT = 1.15;
/** Room above the draw of a host that has no job, for whatever else it does. */
const IDLE_ROOM = 1.2;
const LEAST_WATTS = 1;

export interface Bidder {
  readonly host: string;
  readonly sample: Sample;
  readonly claim: Claim;
  /** Its allowance, or an even share if it has none. */
  readonly presentWatts: number;
}

export interface HostWant {
  readonly host: string;
  readonly floorWatts: number;
  readonly topWatts: number;
  /** How many jobs share it. A cap cannot tell them apart, so it serves all at the level of the highest. */
  sharers: number;
  wattsAt(level: number): number;
}

export interface JobWant {
  readonly priority: number;
  readonly hosts: readonly HostWant[];
  /** By level, up to the highest that is of use. */
  readonly worths: readonly number[];
}

export function floorOf({ floorWatts }: Claim): number {
  return Math.max(LEAST_WATTS, floorWatts);
}

function hostWant({ host, claim }: Bidder, cost: (share: number) => number): HostWant {
  const floorWatts = floorOf(claim);
  const topWatts = Math.max(floorWatts, claim.topWatts ?? Infinity);
  return {
    host,
    floorWatts,
    topWatts,
    sharers: 0,
    wattsAt: (level) => (level === 0 ? floorWatts : clamp(cost(level / FULL_LEVEL), floorWatts, topWatts)),
  };
}

/** A job that is held at a level below its input ends up with a backlog of any length. */
function worthsOf(intent: Intent, topLevel: number): number[] {
  return Array.from({ length: topLevel + 1 }, (_, level) => {
    if (level >= FULL_LEVEL) return intent.priority * (1 + (SPARE_WORTH * (level - FULL_LEVEL)) / FULL_LEVEL);
    return utilityOf(intent, { delaySeconds: Infinity, latencySeconds: null, juice: level / FULL_LEVEL }) ?? 0;
  });
}

interface JobBid {
  readonly job: JobSample;
  readonly estimate: DemandEstimate;
  readonly want: HostWant;
}

function jobWant(shares: readonly JobBid[], intent: Intent, othersUnseen: boolean): JobWant {
  const { delaySeconds, juice } = serviceOf(shares.map(({ job }) => job));
  const lateness = (delaySeconds ?? 0) / Math.min(...shares.map(({ job }) => job.maxDelaySeconds));
  const fullLevel = FULL_LEVEL + Math.min(SPARE.most, SPARE.always + Math.round(lateness * SPARE.perLateness));
  const pinned = new Set(shares.map(({ estimate }) => estimate.pinned));
  // If a database holds it back, or a host whose allowance cannot move, more watts for the others buy nothing.
  const heldElsewhere = lateness >= 1 && !pinned.has('by-watts') && (pinned.has('otherwise') || othersUnseen);
  const topLevel = heldElsewhere ? Math.round((juice ?? 1) * FULL_LEVEL) + 2 * SPARE.always : fullLevel;
  for (const { want } of shares) want.sharers++;
  return { priority: intent.priority, hosts: shares.map(({ want }) => want), worths: worthsOf(intent, topLevel) };
}

/** A host that cannot say what its work costs stands for a job of its own, which is content with `watts`. */
function standIn(bidder: Bidder, watts: number, priority: number): JobWant {
  const floorWatts = floorOf(bidder.claim);
  const want = { ...hostWant(bidder, (share) => floorWatts + (watts - floorWatts) * share), sharers: 1 };
  return { priority, hosts: [want], worths: worthsOf({ ...plainIntent(1), priority }, FULL_LEVEL) };
}

/** Every bidder is a host of at least one of the results. `othersUnseen`: some members are not among the bidders. */
export function wantsOf(bidders: readonly Bidder[], othersUnseen: boolean): JobWant[] {
  const hidden = new Set<string>();
  for (const { sample, claim } of bidders) {
    const saturated = typeof claim.appetite === 'object' && claim.appetite.pinned === 'by-watts';
    for (const job of sample.jobs) if (sample.stalled || (saturated && job.backlog === null)) hidden.add(job.name);
  }

  const jobs = new Map<string, { intent: Intent; shares: JobBid[] }>();
  const others: Bidder[] = [];
  for (const bidder of bidders) {
    const { sample, claim } = bidder;
    const estimate = claim.appetite;
    if (typeof estimate !== 'object' || sample.jobs.length === 0) {
      others.push(bidder);
      continue;
    }
    const arrival = estimate.arrival * (sample.jobs.some(({ name }) => hidden.has(name)) ? HIDDEN_INPUT : 1);
    const want = hostWant(bidder, (share) => wattsFor(estimate, arrival * share));
    for (const job of sample.jobs) {
      const known = jobs.get(job.name) ?? { intent: intentOf(job), shares: [] };
      known.shares.push({ job, estimate, want });
      jobs.set(job.name, known);
    }
  }

  const wants = [...jobs.values()].map(({ intent, shares }) => jobWant(shares, intent, othersUnseen));
  const priorities = wants.length === 0 ? [1] : wants.map(({ priority }) => priority);
  // A host whose metrics are unknown may run the most important job, so it is the last to give up what it has.
  const standIns = others.map((bidder) =>
    bidder.claim.appetite === 'idle'
      ? standIn(bidder, (bidder.sample.watts ?? 0) * IDLE_ROOM, Math.min(...priorities))
      : standIn(bidder, bidder.presentWatts, Math.max(...priorities)),
  );
  return [...wants, ...standIns];
}

/** The watts at which every job meets its input, with a little to spare. */
export function neededWatts(wants: readonly JobWant[]): number {
  const needs = new Map<HostWant, number>();
  for (const { hosts, worths } of wants) {
    const level = Math.min(FULL_LEVEL + SPARE.always, worths.length - 1);
    for (const host of hosts) needs.set(host, Math.max(needs.get(host) ?? 0, host.wattsAt(level)));
  }
  return sum([...needs.values()]);
}
