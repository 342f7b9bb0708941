// A job as a graph of operators, and the rate that reaches each.
import { sum } from './numbers.ts';

/** Percentages are of one slot. Unknown memory is null, and then only CPU limits a slot. */
export interface Usage {
  readonly cpuPercent: number;
  readonly memoryPercent: number | null;
}

/** The most records a second that this many threads take in when they have one slot to themselves, and what they use. */
export interface ProfileRow extends Usage {
  readonly threads: number;
  readonly rate: number;
}

export interface Operator {
  readonly name: string;
  /** `share` is how many records arrive for each that `from` emits. A source has no inputs. */
  readonly inputs: readonly { readonly from: string; readonly share: number }[];
  /** The sources split the job's rate in proportion to this. */
  readonly weight: number;
  /** Records emitted for each taken in. */
  readonly selectivity: number;
  readonly profile: readonly ProfileRow[];
}

/** Sources first, then level by level. Operators on or behind a cycle are left out. */
export function breadthFirst<T extends Pick<Operator, 'name' | 'inputs'>>(operators: readonly T[]): T[] {
  const seen = new Map<string, T>();
  for (let size = -1; size < seen.size;) {
    size = seen.size;
    const level = operators.filter(({ inputs }) => inputs.every(({ from }) => seen.has(from)));
    for (const operator of level) seen.set(operator.name, operator);
  }
  return [...seen.values()];
}

/** Each operator, breadth first, with the records a second that reach it when `jobRate` enter the job. */
export function inputRates(operators: readonly Operator[], jobRate: number): { operator: Operator; rate: number }[] {
  const weights = sum(operators.filter(({ inputs }) => inputs.length === 0).map(({ weight }) => weight));
  const emitted = new Map<string, number>();
  return breadthFirst(operators).map((operator) => {
    const { name, inputs, weight, selectivity } = operator;
    const arriving = inputs.map(({ from, share }) => share * (emitted.get(from) ?? 0));
    const rate = inputs.length === 0 ? (jobRate * weight) / weights : sum(arriving);
    emitted.set(name, rate * selectivity);
    return { operator, rate };
  });
}

/** Memory is the sum of what is known, and null if none is. */
export function totalUsage(parts: readonly Usage[]): Usage {
  const memory = parts.flatMap(({ memoryPercent }) => memoryPercent ?? []);
  return {
    cpuPercent: sum(parts.map(({ cpuPercent }) => cpuPercent)),
    memoryPercent: memory.length === 0 ? null : sum(memory),
  };
}
