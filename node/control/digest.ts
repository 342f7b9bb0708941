import * as z from 'zod';
import { amountSchema, nameSchema, sampleSchema } from '../model/sample.ts';
import type { View } from '../model/view.ts';
import { DIGEST_HOSTS, DIGEST_PERIOD_MS, inTrouble, isNews } from './pacing.ts';

/** With many jobs on each host, a digest covers fewer hosts, so that it fits one message. */
const MOST_JOB_SAMPLES = 1024;

const entrySchema = z.object({ host: nameSchema, ageMs: amountSchema, lost: z.boolean(), sample: sampleSchema });
type DigestEntry = z.infer<typeof entrySchema>;

export const digestSchema = z.array(entrySchema).max(2 * DIGEST_HOSTS);
export type Digest = z.infer<typeof digestSchema>;

/** Chooses what the leader gossips: trouble at once, and the rest of the view in turns. */
export class Digests {
  /** What was last said of each host, the longest ago first. Every agent keeps it, so a new leader carries on. */
  readonly #said = new Map<string, DigestEntry>();
  #routineAtMs = -Infinity;

  /** For each digest that is published or received. */
  note(digest: Digest): void {
    for (const entry of digest) {
      this.#said.delete(entry.host);
      this.#said.set(entry.host, entry);
    }
  }

  keepOnly(hosts: ReadonlySet<string>): void {
    for (const host of this.#said.keys()) if (!hosts.has(host)) this.#said.delete(host);
  }

  /** Brings the next routine digest forward. */
  hurry(): void {
    this.#routineAtMs = -Infinity;
  }

  /** Called once an interval on the leader. Empty if nothing is due. */
  next(view: View, nowMs: number): Digest {
    const entries = new Map<string, DigestEntry>();
    for (const [host, { sample, atMs, lost }] of view.entries()) {
      entries.set(host, { host, ageMs: Math.round(nowMs - atMs), lost, sample });
    }
    const unsaid = [...entries.keys()].filter((host) => !this.#said.has(host));
    const inTurn = [...unsaid, ...this.#said.keys()].flatMap((host) => entries.get(host) ?? []);
    // In a large cluster some figure has always moved, so there only trouble jumps the queue.
    const pressing = inTurn.filter((entry) => this.#isPressing(entry, entries.size <= DIGEST_HOSTS));
    const routine = nowMs - this.#routineAtMs >= DIGEST_PERIOD_MS;
    if (routine) this.#routineAtMs = nowMs;

    const chosen = new Set([...pressing.slice(0, DIGEST_HOSTS), ...inTurn.slice(0, routine ? DIGEST_HOSTS : 0)]);
    let jobSamples = 0;
    const digest = [...chosen].filter(({ sample }) => (jobSamples += sample.jobs.length) <= MOST_JOB_SAMPLES);
    this.note(digest);
    return digest;
  }

  #isPressing({ host, lost, sample }: DigestEntry, anyNews: boolean): boolean {
    const said = this.#said.get(host);
    if (lost !== (said?.lost ?? false)) return true;
    if (lost) return false;
    return anyNews
      ? isNews(said?.sample, sample)
      : inTrouble(sample) !== (said !== undefined && inTrouble(said.sample));
  }
}
