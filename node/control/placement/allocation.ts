// How many threads and slots a rate takes. Linear allocation is Shukla and Simmhan's (2017); they also name the other.
import type { AllocationMethod } from '../../api/plan-answer.ts';
import { sum } from '../../model/numbers.ts';
import { inputRates, totalUsage, type Operator, type ProfileRow, type Usage } from '../../model/graph.ts';

const MAX_THREADS = 5000;
export const SLOT_PERCENT = 100;
/** Keeps 0.3 / 0.1 from asking for a fourth thread, and thirds from overfilling a slot. */
export const ROUNDING = 1e-9;

/** Threads of one operator that go into one slot together. */
export interface Bundle extends Usage {
  readonly operator: string;
  readonly threads: number;
  /** Their rate was measured with a slot to themselves, so they share it with nothing. */
  readonly wholeSlot: boolean;
}

export interface OperatorAllocation extends Usage {
  readonly operator: Operator;
  readonly rate: number;
  readonly threads: number;
  readonly bundles: readonly Bundle[];
}

export interface Allocation extends Usage {
  /** Breadth first. */
  readonly operators: readonly OperatorAllocation[];
  readonly threads: number;
  /** A lower bound: threads do not split, so a placement may need more. */
  readonly slots: number;
}

export type PlanRefusal = { readonly kind: 'refused'; readonly reason: string; readonly remedy: string };

/** What a bundle keeps from others. */
export function claimOf({ wholeSlot, cpuPercent, memoryPercent }: Bundle): { cpu: number; memory: number } {
  return wholeSlot ? { cpu: SLOT_PERCENT, memory: SLOT_PERCENT } : { cpu: cpuPercent, memory: memoryPercent ?? 0 };
}

function bundleOf({ name }: Operator, row: ProfileRow, scale: number, wholeSlot = false): Bundle {
  const memoryPercent = row.memoryPercent === null ? null : row.memoryPercent * scale;
  return { operator: name, threads: row.threads, cpuPercent: row.cpuPercent * scale, memoryPercent, wholeSlot };
}

/** Null if that takes more than `mostThreads`. */
function bundlesFor(operator: Operator, rate: number, method: AllocationMethod, mostThreads: number): Bundle[] | null {
  const byThreads = operator.profile.toSorted((a, b) => a.threads - b.threads);
  const rows = method === 'linear' ? byThreads.slice(0, 1) : byThreads;
  const best = rows.reduce((a, b) => (b.rate > a.rate ? b : a));
  const full = Math.floor(rate / best.rate + ROUNDING);
  if (!(full * best.threads <= mostThreads)) return null;
  const bundles = Array.from({ length: full }, () => bundleOf(operator, best, 1, method === 'model'));

  const rest = Math.max(0, rate - full * best.rate);
  // An operator that gets no records still runs.
  if (rest > best.rate * ROUNDING || full === 0) {
    const row = rows.find((each) => each.rate >= rest * (1 - ROUNDING)) ?? best;
    // Between the rows of a table nothing was measured, so only a lone thread's usage is scaled down.
    bundles.push(bundleOf(operator, row, row.threads === 1 ? rest / row.rate : 1));
  }
  return sum(bundles.map(({ threads }) => threads)) <= mostThreads ? bundles : null;
}

/** Every profile must have a row for one thread. Threads get work for `utilisation` of their time. */
export function allocate(
  graph: readonly Operator[],
  jobRate: number,
  method: AllocationMethod,
  utilisation = 1,
): { readonly kind: 'allocated'; readonly allocation: Allocation } | PlanRefusal {
  const operators: OperatorAllocation[] = [];
  let allThreads = 0;
  for (const { operator, rate } of inputRates(graph, jobRate)) {
    const bundles = bundlesFor(operator, rate / utilisation, method, MAX_THREADS - allThreads);
    if (!bundles) {
      const reason = `With ${operator.name}, the job needs more than ${MAX_THREADS} threads`;
      return { kind: 'refused', reason, remedy: 'Check that the rate and its profile are both in records a second' };
    }
    const threads = sum(bundles.map((bundle) => bundle.threads));
    allThreads += threads;
    operators.push({ operator, rate, threads, bundles, ...totalUsage(bundles) });
  }
  const claims = operators.flatMap(({ bundles }) => bundles.map(claimOf));
  const percent = Math.max(sum(claims.map(({ cpu }) => cpu)), sum(claims.map(({ memory }) => memory)));
  const slots = Math.max(1, Math.ceil(percent / SLOT_PERCENT - ROUNDING));
  return { kind: 'allocated', allocation: { operators, threads: allThreads, slots, ...totalUsage(operators) } };
}
