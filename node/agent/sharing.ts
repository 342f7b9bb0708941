import type { Replica } from '../consensus/replica.ts';
import { Digests, digestSchema, type Digest } from '../control/digest.ts';
import { DIGEST_HOSTS, isNews, needsDigests, overdueMs, samplePeriodMs } from '../control/pacing.ts';
import type { Mesh, Topic } from '../mesh/mesh.ts';
import { memberById } from '../model/peer.ts';
import { sampleSchema, type Sample } from '../model/sample.ts';
import type { Parts } from './parts.ts';

interface SharingParts extends Pick<Parts, 'view' | 'clock'> {
  readonly config: { readonly control: { readonly interval: number } };
  readonly mesh: Pick<Mesh, 'self' | 'topic' | 'watch'>;
  readonly replica: Pick<Replica<unknown, unknown>, 'members' | 'leadership' | 'watch'>;
}

/** Fills every agent's view by gossip: each host's own samples, and in a larger cluster the leader's digests. */
export class Sharing {
  readonly #parts: SharingParts;
  readonly #sampleTopic: Topic<Sample>;
  readonly #digestTopic: Topic<Digest>;
  readonly #digests = new Digests();
  #published: Sample | undefined;
  /** When `share` last ran, and how far the wait for the next routine sample has come, from 0 to 1. */
  #waited: { atMs: number; share: number };
  #leadingSinceMs: number | null = null;

  constructor(parts: SharingParts, random = Math.random) {
    const { mesh, replica, view, clock } = parts;
    this.#parts = parts;
    // A random start keeps a fleet that starts at once from publishing in step.
    this.#waited = { atMs: clock(), share: random() };
    this.#sampleTopic = mesh.topic('samples', sampleSchema, (authorId, sample) => {
      const author = memberById(replica.members, authorId);
      if (author) view.record(author.name, sample, clock());
    });
    const receiveDigest = (authorId: string, digest: Digest): void => {
      if (authorId === replica.leadership.leader?.id) this.#absorb(digest);
    };
    // Whoever follows the leader has a link to it.
    this.#digestTopic = mesh.topic('digests', digestSchema, receiveDigest, { relay: false });
    mesh.watch({
      up: () => this.#welcome(),
      down: ({ id }) => {
        const member = memberById(replica.members, id);
        if (member) view.lose(member.name);
      },
    });
    let members = replica.members;
    replica.watch(() => {
      if (members === replica.members) return;
      members = replica.members;
      const names = new Set([mesh.self.name, ...members.map(({ name }) => name)]);
      view.keepOnly(names);
      this.#digests.keepOnly(names);
      this.#welcome();
    });
  }

  /** Called once an interval with this host's sample. */
  share(sample: Sample): void {
    const { mesh, replica, view, clock } = this.#parts;
    const [nowMs, hosts] = [clock(), replica.members.length];
    view.record(mesh.self.name, sample, nowMs);
    if (hosts > 0) this.#publishSample(sample, hosts, nowMs);
    const leads = replica.leadership.leader?.id === mesh.self.id;
    this.#leadingSinceMs = leads ? (this.#leadingSinceMs ?? nowMs) : null;
    if (nowMs - (this.#leadingSinceMs ?? nowMs) > overdueMs(this.#parts.config.control.interval))
      this.#loseSilent(nowMs);
    const digest = leads && needsDigests(hosts) ? this.#digests.next(view, nowMs) : [];
    if (digest.length > 0) this.#digestTopic.publish(digest);
  }

  #publishSample(sample: Sample, hosts: number, nowMs: number): void {
    const share = this.#waited.share + (nowMs - this.#waited.atMs) / samplePeriodMs(hosts);
    this.#waited = { atMs: nowMs, share: share % 1 };
    if (share < 1 && (needsDigests(hosts) || !isNews(this.#published, sample))) return;
    this.#sampleTopic.publish(sample);
    this.#published = sample;
  }

  /** A newcomer's view is empty. Where one message can fill it, that message is sent now. */
  #welcome(): void {
    this.#published = undefined;
    if (this.#parts.replica.members.length <= DIGEST_HOSTS) this.#digests.hurry();
  }

  #loseSilent(nowMs: number): void {
    const { view, config } = this.#parts;
    for (const [host, { atMs, lost }] of view.entries()) {
      if (!lost && nowMs - atMs > overdueMs(config.control.interval)) view.lose(host);
    }
  }

  #absorb(digest: Digest): void {
    const { mesh, view, config, clock } = this.#parts;
    this.#digests.note(digest);
    for (const { host, ageMs, lost, sample } of digest) {
      if (host === mesh.self.name) continue;
      const atMs = clock() - ageMs;
      const heardSince = (view.get(host)?.atMs ?? atMs) > atMs + config.control.interval;
      view.record(host, sample, atMs);
      if (lost && !heardSince) view.lose(host);
    }
  }
}
