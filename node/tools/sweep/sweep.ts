// The efficiency sweep of C. Gulden's thesis: at full load, lower the cap step by step and measure work per watt.
import { Floor } from '../../control/floor.ts';
import { sum } from '../../model/numbers.ts';
import type { Gate } from '../../power/power.ts';
import type { Clock } from '../../runtime/clock.ts';
import type { SweepWorkload } from './workloads.ts';

/** How long the slowest engine may take to show a step's figures. */
const LATE_METRICS_MS = 90_000;
/** A package that draws this much more than its cap has reached the least that a cap can enforce. */
const IGNORED_CAP_RATIO = 1.1;

export interface SweepPlan {
  /** Of the uncapped power. */
  readonly stepShare: number;
  /** No step is taken that would slow the work below this share of its uncapped throughput. */
  readonly leastSpeed: number;
  readonly settleMs: number;
  readonly measureMs: number;
  readonly leaseMs: number;
  readonly floorWatts: number | undefined;
}

export interface SweepParts {
  readonly gate: Gate;
  readonly workload: SweepWorkload;
  readonly clock: Clock;
  /** Waits for one interval. */
  readonly pause: () => Promise<void>;
  readonly signal: AbortSignal;
  readonly onStep: (step: SweepStep) => void;
}

export interface SweepStep {
  /** Null for the original limits. */
  readonly capWatts: number | null;
  readonly watts: number;
  readonly throughput: number;
}

/** `cut` is an end before the curve was complete. */
export interface Ending {
  readonly kind: 'complete' | 'cut';
  readonly reason: string;
}

const cut = (reason: string): Ending => ({ kind: 'cut', reason });
const complete = (reason: string): Ending => ({ kind: 'complete', reason });

/** Sets the cap as a lease from the last good reading, so that it ends by itself if this process or its metrics do. */
export async function measureAt(
  askedWatts: number | null,
  plan: Pick<SweepPlan, 'settleMs' | 'measureMs' | 'leaseMs'>,
  parts: Omit<SweepParts, 'onStep'>,
): Promise<SweepStep | Ending> {
  const { gate, workload, clock, signal } = parts;
  const fromMs = clock() + plan.settleMs;
  const watts: number[] = [];
  const work = { records: 0, ms: 0, slackMs: 0, toMs: -Infinity };
  let capWatts: number | null = null;
  let goodMs = clock();

  while (work.ms < plan.measureMs || watts.length === 0) {
    const lease =
      askedWatts === null ? null : { capWatts: askedWatts, floorWatts: null, untilMs: goodMs + plan.leaseMs };
    const order = { allowanceWatts: gate.bounds.allowanceWatts, lease };
    const set = gate.enforce(order);
    if (set.refusal !== null) return cut(`no cap can be set: ${set.refusal}`);
    capWatts = set.capWatts;
    const startMs = clock();
    await parts.pause();
    if (signal.aborted) return cut('it was interrupted');
    const power = gate.read();
    gate.enforce(order);
    const reading = await workload.read();

    if (gate.obstacle !== null) return cut(`no cap can be set: ${gate.obstacle}`);
    if (power.throttled) return cut('heat or another limit is holding the CPU back');
    if (capWatts !== null && power.capWatts === null) return cut('the cap lapsed');
    if (startMs >= fromMs && power.watts !== null) watts.push(power.watts);
    if (clock() > fromMs + plan.measureMs + LATE_METRICS_MS) return cut('the meter or the metrics show nothing new');
    if (reading.kind === 'unknown') {
      const patienceMs = askedWatts === null ? LATE_METRICS_MS / 3 : plan.leaseMs;
      if (clock() >= goodMs + patienceMs) return cut(`the throughput is unknown: ${reading.reason}`);
      continue;
    }
    goodMs = clock();
    if (reading.fromMs < fromMs || reading.toMs <= work.toMs) continue;
    const ms = reading.toMs - reading.fromMs;
    work.records += reading.throughput * ms;
    work.ms += ms;
    work.slackMs += reading.flatOut ? 0 : ms;
    work.toMs = reading.toMs;
  }
  if (work.records === 0 || work.slackMs > work.ms / 2) {
    return cut('the host is not at full load; give the job a backlog to work off, or use --burn');
  }
  return { capWatts, watts: sum(watts) / watts.length, throughput: work.records / work.ms };
}

/** The throughput at `watts` on the line through the last two steps. Near a cliff this is what warns of it. */
function expectedThroughput(steps: readonly SweepStep[], watts: number): number {
  const [higher, lower] = steps.slice(-2);
  if (!higher || !lower || higher.watts <= lower.watts) return steps.at(-1)?.throughput ?? 0;
  return (
    lower.throughput - ((higher.throughput - lower.throughput) * (lower.watts - watts)) / (higher.watts - lower.watts)
  );
}

async function descend(steps: SweepStep[], plan: SweepPlan, parts: SweepParts): Promise<Ending> {
  const floor = new Floor();
  for (let capWatts: number | null = null; ;) {
    const step = await measureAt(capWatts, plan, parts);
    if ('kind' in step) return step;
    steps.push(step);
    parts.onStep(step);
    if (step.watts > (step.capWatts ?? Infinity) * IGNORED_CAP_RATIO)
      return complete('the CPU draws more than its cap');
    floor.meter({ watts: step.watts, cpuBusy: null, throttled: false, capWatts });
    floor.saturatedAt(step);

    const [uncapped = step] = steps;
    capWatts = uncapped.watts * (1 - plan.stepShare * steps.length);
    if (capWatts < (plan.floorWatts ?? floor.watts ?? 0)) return complete('the next cap would be below the floor');
    if (expectedThroughput(steps, capWatts) < uncapped.throughput * plan.leastSpeed) {
      return complete('the next cap would slow the work too much');
    }
  }
}

/** The first step is uncapped. The original limits are back when it returns. */
export async function sweep(plan: SweepPlan, parts: SweepParts): Promise<{ steps: SweepStep[]; ending: Ending }> {
  const steps: SweepStep[] = [];
  try {
    return { steps, ending: await descend(steps, plan, parts) };
  } finally {
    parts.gate.enforce({ allowanceWatts: parts.gate.bounds.allowanceWatts, lease: null });
  }
}
