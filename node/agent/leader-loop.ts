import { Arbiter, type Authority } from '../control/arbiter.ts';
import type { Grant, Report } from '../control/protocol.ts';
import type { SharedCommand } from '../control/shared-state.ts';
import type { StrategyKind } from '../control/strategy.ts';
import { leaderDraw } from '../control/verify/windows.ts';
import type { JobTokensAnswer } from '../api/tokens-answer.ts';
import { memberById, type Peer } from '../model/peer.ts';
import type { Parts } from './parts.ts';
import { Treasury } from './treasury.ts';

const TIDY_TIMEOUT_MS = 5000;

type LeaderParts = Pick<Parts, 'config' | 'replica' | 'view' | 'clock'> & {
  readonly strategy: StrategyKind;
  readonly send: (peerId: string, grant: Grant) => void;
};

/** Runs the arbiter while this agent leads with a quorum, and is silent otherwise. */
export class LeaderLoop {
  #parts: LeaderParts;
  readonly #treasury: Treasury;
  #arbiter: Arbiter | null = null;
  /** Reports that came between the election and this term's first commit, by the sender's id. */
  readonly #early = new Map<string, { from: Peer; report: Report }>();
  /** The cache and the members in which the last look found nothing of a removed host. */
  #tidied: { cache: unknown; members: unknown } | null = null;
  #forgetting = false;

  constructor(parts: LeaderParts) {
    this.#parts = parts;
    this.#treasury = new Treasury(parts);
    let { budget } = parts.replica.state;
    parts.replica.watch(() => {
      if (budget === parts.replica.state.budget) return;
      ({ budget } = parts.replica.state);
      const office = this.#office();
      if (!office) return;
      this.#sendAll(office.arbiter.announce(office.authority));
      this.#treasury.step(office.arbiter, office.authority, false);
    });
    parts.replica.watch(() => {
      if (this.#early.size === 0 || parts.replica.quorumAgeMs() === null) return;
      for (const { from, report } of this.#early.values()) this.receive(from, report);
    });
    // At once, since a removed member that is restarted joins again within a second, and would find its entries.
    parts.replica.watch(() => this.#forgetRemovedHosts());
  }

  changeStrategy(strategy: StrategyKind): void {
    this.#parts = { ...this.#parts, strategy };
    this.#arbiter?.changeStrategy(this.#parts.config.control.interval, strategy.forLeader?.());
  }

  /** After the settings of verification have changed. */
  redraw(): void {
    const { config, clock } = this.#parts;
    if (this.#arbiter) this.#arbiter.windows = leaderDraw(config.verification, clock(), Math.random);
  }

  tokens(): JobTokensAnswer[] | null {
    return this.#office()?.arbiter.tokens() ?? null;
  }

  receive(from: Peer, report: Report): void {
    const { replica, view, send } = this.#parts;
    const member = memberById(replica.members, from.id);
    if (!member) return;
    const office = this.#office();
    if (!office) {
      this.#early.set(from.id, { from, report });
      return;
    }
    this.#early.delete(from.id);
    view.record(member.name, report.sample, office.authority.nowMs);
    const awaited = office.arbiter.awaits(member.name, report, office.authority);
    send(member.id, office.arbiter.answer(member.name, report, office.authority));
    if (awaited) this.#treasury.step(office.arbiter, office.authority, false);
  }

  /** Called once an interval. */
  tick(): void {
    this.#early.clear();
    const office = this.#office();
    if (!office) return;
    this.#sendAll(office.arbiter.tick(office.authority));
    this.#treasury.step(office.arbiter, office.authority, true);
    this.#resumeRemovedHost();
    this.#forgetRemovedHosts();
  }

  #sendAll(grants: ReadonlyMap<string, Grant>): void {
    for (const { id, name } of grants.size > 0 ? this.#parts.replica.members : []) {
      const grant = grants.get(name);
      if (grant) this.#parts.send(id, grant);
    }
  }

  #office(): { arbiter: Arbiter; authority: Authority } | null {
    const { config, replica, strategy, clock } = this.#parts;
    const quorumAgeMs = replica.quorumAgeMs();
    if (quorumAgeMs === null) return null;
    const { term } = replica.leadership;
    if (this.#arbiter?.term !== term) {
      this.#arbiter = new Arbiter(term, config.control.interval, strategy.forLeader?.());
      this.redraw();
    }
    return { arbiter: this.#arbiter, authority: { nowMs: clock(), quorumAgeMs, state: replica.state } };
  }

  /** Every interval, since a removed member may join again as soon as it is restarted. */
  #resumeRemovedHost(): void {
    const { replica } = this.#parts;
    const host = replica.state.pausedHosts?.find((paused) => !replica.members.some(({ name }) => name === paused));
    if (host !== undefined) void this.#tidy({ type: 'pause-host', host, paused: false });
  }

  #forgetRemovedHosts(): void {
    const { replica } = this.#parts;
    const [{ cache }, { members }] = [replica.state, replica];
    if (this.#forgetting || (cache === this.#tidied?.cache && members === this.#tidied.members)) return;
    if (replica.quorumAgeMs() === null) return;
    const names = new Set(members.map(({ name }) => name));
    const removed = new Set(cache.map(({ host }) => host).filter((host) => !names.has(host)));
    if (removed.size === 0) {
      this.#tidied = { cache, members };
      return;
    }
    this.#forgetting = true;
    const proposals = [...removed].map((host) => this.#tidy({ type: 'forget', host }));
    void Promise.all(proposals).then(() => (this.#forgetting = false));
  }

  /** If this fails, the same is found again next time. */
  async #tidy(command: SharedCommand): Promise<void> {
    await this.#parts.replica.propose(command, AbortSignal.timeout(TIDY_TIMEOUT_MS)).catch(() => undefined);
  }
}
