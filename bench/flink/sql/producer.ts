// Feeds the Kafka job from outside its quota, and keeps the offset and time stamp of all that the broker took.
import { randomBytes, randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Admin, Producer, type BaseOptions } from '@platformatic/kafka';
import type { Batch } from './judge.ts';
import { PAYLOAD_LENGTH, ROWS_PER_SECOND, TOPIC } from './queries.ts';

/** Of the rows. The first partition is hot, so one of two subtasks has four times the other's work. */
export const PARTITION_SHARES = [0.7, 0.1, 0.1, 0.1];
const PAUSE_MS = 100;

const row = (): Buffer =>
  Buffer.from(JSON.stringify({ account: randomInt(100), payload: randomBytes(PAYLOAD_LENGTH / 2).toString('hex') }));

const clientOptions = (broker: string): BaseOptions => ({
  clientId: 'producer',
  bootstrapBrokers: [broker],
  // A new topic has no leader at first.
  retries: 60,
  retryDelay: 500,
  timeout: 60_000,
});

export async function createTopic(broker: string): Promise<void> {
  const admin = new Admin(clientOptions(broker));
  try {
    await admin.createTopics({ topics: [TOPIC], partitions: PARTITION_SHARES.length, replicas: 1 });
  } finally {
    await admin.close();
  }
}

export class SkewedProducer {
  readonly #log: Batch[][] = PARTITION_SHARES.map(() => []);
  readonly #producer: Producer;
  readonly #stopping = new AbortController();
  readonly #ended: Promise<void>;
  #failure: Error | undefined;

  constructor(broker: string) {
    this.#producer = new Producer(clientOptions(broker));
    this.#ended = this.#produce().catch((cause: unknown) => {
      this.#failure = new Error('The producer failed', { cause });
    });
  }

  /** By partition. Throws once the producer has failed, since a job with no input would pass for one on time. */
  get log(): readonly (readonly Batch[])[] {
    if (this.#failure) throw this.#failure;
    return this.#log;
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#ended;
    await this.#producer.close();
  }

  async #produce(): Promise<void> {
    const startMs = Date.now();
    while (!this.#stopping.signal.aborted) {
      await sleep(PAUSE_MS - (Date.now() % PAUSE_MS));
      const timestampMs = Date.now();
      const due = (ROWS_PER_SECOND * (timestampMs - startMs)) / 1000;
      const counts = PARTITION_SHARES.map(
        (share, partition) => Math.ceil(share * due) - (this.#log[partition]?.at(-1)?.endOffset ?? 0),
      );
      const messages = counts.flatMap((length, partition) =>
        Array.from({ length }, () => ({ topic: TOPIC, partition, timestamp: BigInt(timestampMs), value: row() })),
      );
      if (messages.length === 0) continue;
      const { offsets = [] } = await this.#producer.send({ messages });
      for (const { partition, offset } of offsets) {
        this.#log[partition]?.push({ endOffset: Number(offset) + (counts[partition] ?? 0), timestampMs });
      }
    }
  }
}
