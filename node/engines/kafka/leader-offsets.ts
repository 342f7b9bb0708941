// Asks each partition's leader apart, so that a slow or dead one costs only its own partitions.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Admin } from '@platformatic/kafka';
import type { SourceContext } from '../../metrics/source.ts';

export interface Partition {
  readonly topic: string;
  readonly index: number;
  /** Negative if it has none. */
  readonly leader: number;
}

type OffsetQuery = Pick<Parameters<Admin['listOffsets']>[0], 'isolationLevel'> & { readonly timestamp: bigint };

export const nameOf = (topic: string, index: number): string => `${topic}/${index}`;

function groupBy<Key>(partitions: readonly Partition[], keyOf: (partition: Partition) => Key): Map<Key, Partition[]> {
  const groups = new Map<Key, Partition[]>();
  for (const partition of partitions) {
    const key = keyOf(partition);
    if (!groups.get(key)?.push(partition)) groups.set(key, [partition]);
  }
  return groups;
}

export class LeaderOffsets {
  readonly #admin: Admin;
  readonly #context: Pick<SourceContext, 'clock' | 'intervalMs'>;
  /** Those that still owe an answer, and are not asked again until it comes. */
  readonly #awaited = new Set<number>();

  constructor(admin: Admin, context: Pick<SourceContext, 'clock' | 'intervalMs'>) {
    this.#admin = admin;
    this.#context = context;
  }

  /** The offsets, by name, that came within half an interval of the first at `atMs`. It rejects if none came. */
  async list(
    partitions: readonly Partition[],
    question: OffsetQuery,
  ): Promise<{ found: Map<string, number>; atMs: number }> {
    const asks = [...groupBy(partitions, ({ leader }) => leader)]
      .filter(([leader]) => !(leader < 0) && !this.#awaited.has(leader))
      .map(([leader, led]) => this.#ask(leader, led, question));
    if (asks.length === 0) throw new Error('no partition has a leader that answers');
    const answers: [string, number][][] = [];
    const settled = Promise.allSettled(asks.map(async (ask) => answers.push(await ask)));
    await Promise.any(asks);
    const atMs = this.#context.clock();
    await Promise.race([settled, sleep(this.#context.intervalMs / 2, undefined, { ref: false })]);
    return { found: new Map(answers.flat()), atMs };
  }

  async #ask(leader: number, led: Partition[], { timestamp, ...options }: OffsetQuery): Promise<[string, number][]> {
    const topics = [...groupBy(led, ({ topic }) => topic)].map(([name, partitions]) => ({
      name,
      partitions: partitions.map(({ index }) => ({ partitionIndex: index, timestamp })),
    }));
    this.#awaited.add(leader);
    const answer = await this.#admin.listOffsets({ topics, ...options }).finally(() => this.#awaited.delete(leader));
    return answer.flatMap(({ name, partitions }) =>
      partitions
        .filter(({ offset }) => offset >= 0)
        .map(({ partitionIndex, offset }): [string, number] => [nameOf(name, partitionIndex), Number(offset)]),
    );
  }
}
