// The steps from `load` to `recovery`: one gate caps a loaded CPU, and lets go again.
import { measureAt, type SweepParts, type SweepPlan, type SweepStep } from '../sweep/sweep.ts';
import { compareFiles, type SelftestBench, SHOW_MS, within } from './bench.ts';
import { failed, passed, skipped, type StepFinding } from './result.ts';

/** Shares of the power at full load. The second is taken only if the first shows too little. */
export const CUTS = [0.15, 0.3] as const;
/** Power must fall by this share of what the cap takes away. */
const LEAST_BITE = 0.5;
/** Less than this share may be noise. */
const LEAST_FALL = 0.05;
/** Work that has slowed to this share of its speed is near a cliff, whatever the meter says. */
const LEAST_SPEED = 0.5;

export interface CapTestPlan extends Pick<SweepPlan, 'settleMs' | 'measureMs' | 'leaseMs' | 'floorWatts'> {
  /** Without a meter the watts only steer the driver, and the speed shows the effect. */
  readonly metered: boolean;
}

type CapTestParts = SelftestBench & Omit<SweepParts, 'onStep'>;

interface CapAttempt {
  readonly capWatts: number;
  readonly cap: StepFinding;
  readonly effect: StepFinding;
  readonly capped?: SweepStep;
}

const figureOf = (step: SweepStep, { metered }: CapTestPlan): number => (metered ? step.watts : step.throughput);

function describe(step: SweepStep, full: SweepStep, { metered }: CapTestPlan): string {
  const speed = `${((step.throughput / full.throughput) * 100).toFixed(0)}% of the speed`;
  return metered ? `${step.watts.toFixed(1)} W and ${speed}` : speed;
}

async function tryCap(capWatts: number, full: SweepStep, plan: CapTestPlan, parts: CapTestParts): Promise<CapAttempt> {
  const { gate, clock } = parts;
  const share = `${((capWatts / full.watts) * 100).toFixed(0)}% of full load`;
  const name = `a cap of ${plan.metered ? `${capWatts.toFixed(1)} W (${share})` : share}`;
  const unset = (why: string): CapAttempt => ({ capWatts, cap: failed(why), effect: skipped('no cap was in force') });

  const lease = { capWatts, floorWatts: null, untilMs: clock() + SHOW_MS + plan.leaseMs };
  const { refusal } = gate.enforce({ allowanceWatts: null, lease });
  if (refusal !== null) return unset(`${name} was refused: ${refusal}`);
  if (!(await within(SHOW_MS, parts, () => parts.changes().length > 0))) return unset(`${name} changed no file`);
  const cap = { ...passed(`${name} reads back through ${gate.info.driver ?? ''}`), changes: parts.changes() };
  if (gate.info.driver === 'cgroup') {
    return { capWatts, cap, effect: skipped("the test's load runs outside power.cgroupDir") };
  }

  const capped = await measureAt(capWatts, plan, parts);
  if ('kind' in capped) return { capWatts, cap, effect: failed(capped.reason) };
  const leastFall = Math.max(LEAST_FALL, plan.metered ? LEAST_BITE * (1 - capWatts / full.watts) : 0);
  const figures = describe(capped, full, plan);
  const bites = figureOf(capped, plan) <= figureOf(full, plan) * (1 - leastFall);
  const effect = bites ? passed(`it fell to ${figures}`) : failed(`the cap does not bite: ${figures}`);
  return { capWatts, cap, effect, capped };
}

/** Null if the floor leaves no room for a cap that would show. */
async function findEffect(full: SweepStep, plan: CapTestPlan, parts: CapTestParts): Promise<CapAttempt | null> {
  const { gate, signal } = parts;
  const caps = new Set(CUTS.map((cut) => Math.max(full.watts * (1 - cut), plan.floorWatts ?? 0)));
  let attempt: CapAttempt | null = null;
  for (const capWatts of [...caps].filter((watts) => watts <= full.watts * (1 - 2 * LEAST_FALL))) {
    attempt = await tryCap(capWatts, full, plan, parts);
    // The gate drops a driver that is locked or has no effect, and an agent would go on with the next one.
    if (attempt.effect.outcome !== 'passed' && !attempt.capped && gate.obstacle === null && !signal.aborted) {
      const [{ cap, effect }, again] = [attempt, await tryCap(capWatts, full, plan, parts)];
      const first = [cap, effect].find(({ outcome }) => outcome === 'failed');
      const detail = first ? `${again.cap.detail}; at the first try, ${first.detail}` : again.cap.detail;
      attempt = { ...again, cap: { ...again.cap, detail } };
    }
    const { cap, effect, capped } = attempt;
    const nearCliff = capped !== undefined && capped.throughput < full.throughput * LEAST_SPEED;
    const settled = cap.outcome === 'passed' && effect.outcome !== 'failed';
    if (settled || nearCliff || gate.obstacle !== null || signal.aborted) break;
  }
  return attempt;
}

/** A write can switch on a limit that no file shows. And what stays low without the cap did not fall because of it. */
async function recovery(
  full: SweepStep,
  capped: SweepStep,
  plan: CapTestPlan,
  parts: CapTestParts,
): Promise<StepFinding> {
  const after = await measureAt(null, plan, parts);
  if ('kind' in after) return failed(after.reason);
  const figures = describe(after, full, plan);
  return figureOf(after, plan) > (figureOf(full, plan) + figureOf(capped, plan)) / 2
    ? passed(`it rose again to ${figures}`)
    : failed(`it stays at ${figures}: heat, or a limit that no file shows, holds the CPU back`);
}

/** Resolves with a cap that was set and undone, for the guardian to be tried on, or null. */
export async function runCapSteps(plan: CapTestPlan, parts: CapTestParts): Promise<number | null> {
  const { gate, record } = parts;
  const full = await measureAt(null, plan, parts);
  if ('kind' in full) {
    record('load', failed(full.reason));
    return null;
  }
  const watts = plan.metered ? `${full.watts.toFixed(1)} W and ` : '';
  record('load', passed(`${watts}${full.throughput.toFixed(0)} rounds a second with every core busy`));

  const attempt = await findEffect(full, plan, parts);
  gate.enforce({ allowanceWatts: null, lease: null });
  record('cap', attempt?.cap ?? skipped('power.floorWatts leaves no room for a cap that would show'));
  if (!attempt) return null;
  record('effect', attempt.effect);
  const restore = await compareFiles(parts);
  record('restore', restore);
  if (restore.outcome !== 'passed' || attempt.cap.outcome !== 'passed') return null;

  const capped = attempt.effect.outcome === 'passed' && attempt.capped;
  record('recovery', capped ? await recovery(full, capped, plan, parts) : skipped('no effect was seen'));
  return attempt.capWatts;
}
