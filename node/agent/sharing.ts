import * as z from 'zod';
import { digestDue, isNews, sampleDue } from '../control/pacing.ts';
import type { Topic } from '../mesh/mesh.ts';
import { MAX_HOSTS } from '../model/limits.ts';
import { amountSchema, nameSchema, sampleSchema, type Sample } from '../model/sample.ts';
import { memberById, type Parts } from './parts.ts';

const digestSchema = z
  .array(z.object({ host: nameSchema, ageMs: amountSchema, lost: z.boolean(), sample: sampleSchema }))
  .max(MAX_HOSTS);
type Digest = z.infer<typeof digestSchema>;

type SharingParts = Pick<Parts, 'mesh' | 'replica' | 'view' | 'clock'>;

/** Fills every agent's view by gossip: each host's own samples, and in a larger cluster the leader's digest. */
export class Sharing {
  readonly #parts: SharingParts;
  readonly #samples: Topic<Sample>;
  readonly #digests: Topic<Digest>;
  #published: { sample?: Sample; atMs: number } = { atMs: -Infinity };
  #digested = { entries: new Map<string, Digest[number]>(), atMs: -Infinity };

  constructor(parts: SharingParts) {
    const { mesh, replica, view, clock } = parts;
    this.#parts = parts;
    this.#samples = mesh.topic('samples', sampleSchema, (authorId, sample) => {
      const author = memberById(replica.members, authorId);
      if (author) view.record(author.name, sample, clock());
    });
    this.#digests = mesh.topic('digests', digestSchema, (authorId, digest) => {
      if (authorId === replica.leadership.leader?.id) this.#absorb(digest);
    });
    mesh.watch({
      // A newcomer's view is empty, so whatever comes next is news.
      up: () => {
        this.#published = { atMs: this.#published.atMs };
        this.#digested.entries.clear();
      },
      down: ({ id }) => {
        const member = memberById(replica.members, id);
        if (member) view.lose(member.name);
      },
    });
    let members = replica.members;
    replica.watch(() => {
      if (members === replica.members) return;
      members = replica.members;
      view.keepOnly(new Set([mesh.self.name, ...members.map(({ name }) => name)]));
      this.#published = { atMs: this.#published.atMs };
    });
  }

  /** Called once an interval with this host's sample. */
  share(sample: Sample): void {
    const { mesh, replica, view, clock } = this.#parts;
    const [nowMs, hosts] = [clock(), replica.members.length];
    view.record(mesh.self.name, sample, nowMs);
    if (sampleDue(hosts, nowMs - this.#published.atMs, isNews(this.#published.sample, sample))) {
      this.#samples.publish(sample);
      this.#published = { sample, atMs: nowMs };
    }
    if (replica.leadership.leader?.id === mesh.self.id) this.#digest(nowMs, hosts);
  }

  #digest(nowMs: number, hosts: number): void {
    const digest = [...this.#parts.view.entries()].map(([host, { sample, atMs, lost }]) => ({
      host,
      ageMs: Math.round(nowMs - atMs),
      lost,
      sample,
    }));
    const news = digest.some(({ host, lost, sample }) => {
      const before = this.#digested.entries.get(host);
      return before?.lost !== lost || isNews(before.sample, sample);
    });
    if (!digestDue(hosts, nowMs - this.#digested.atMs, news)) return;
    this.#digests.publish(digest);
    this.#digested = { entries: new Map(digest.map((entry) => [entry.host, entry])), atMs: nowMs };
  }

  #absorb(digest: Digest): void {
    const { mesh, view, clock } = this.#parts;
    for (const { host, ageMs, lost, sample } of digest) {
      if (host === mesh.self.name) continue;
      view.record(host, sample, clock() - ageMs);
      if (lost) view.lose(host);
    }
  }
}
