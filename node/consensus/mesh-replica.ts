import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { encode } from 'cborg';
import type { Channel, Mesh } from '../mesh/mesh.ts';
import { messageOf } from '../model/errors.ts';
import type { Peer } from '../model/peer.ts';
import type { Clock } from '../runtime/clock.ts';
import type { Log } from '../runtime/log.ts';
import { envelopeSchema, type Envelope } from './core/envelope.ts';
import type { Seeds } from './core/founding.ts';
import { peerIdOf } from './core/members.ts';
import { MAX_PAYLOAD_BYTES } from './core/messages.ts';
import { Participant } from './core/participant.ts';
import type { ProposalOutcome } from './core/proposals.ts';
import { randomTag, type Stored, type Write } from './core/stored.ts';
import { TRANSFER_TIMEOUT_MS } from './core/timing.ts';
import type { StateMachine } from '../model/state-machine.ts';
import type { Leadership, Member, Replica } from './replica.ts';
import type { Store } from './store.ts';

const WRITE_RETRY_MS = 1000;
const STOPPED = 'the agent stopped';

export interface ReplicaParts<State, Command> {
  /** How many of the first entries in `mesh.join` found the cluster. */
  readonly expect: number;
  readonly mesh: Mesh;
  readonly machine: StateMachine<State, Command>;
  readonly clock: Clock;
  readonly log: Log;
}

/** A participant as of one batch. */
interface ReplicaView<State> {
  readonly state: State;
  readonly members: readonly Member[];
  readonly leadership: Leadership;
  readonly established: boolean;
  readonly caughtUp: boolean;
}

/** Drives the pure participant with the mesh, the store and one timer. */
export class MeshReplica<State, Command> implements Replica<State, Command> {
  readonly participant: Participant<State, Command>;
  /** Why the store cannot be written. Meanwhile this agent is deaf and mute, as if it were frozen. */
  storeFault: string | null = null;
  readonly #parts: ReplicaParts<State, Command>;
  readonly #store: Store;
  readonly #channel: Channel<Envelope>;
  /** `change`, `batch`, and the outcome of each proposal under its id. */
  readonly #events = new EventEmitter().setMaxListeners(0);
  readonly #stopped = new AbortController();
  #view: ReplicaView<State>;
  #members: { source: readonly Member[]; peers: readonly Member[] } = { source: [], peers: [] };
  #kept: readonly Peer[] = [];
  #started = false;
  #pumping: Promise<void> | null = null;
  #dirty = false;
  #timer: NodeJS.Timeout | undefined;

  constructor(parts: ReplicaParts<State, Command>, store: Store, stored: Stored) {
    const { mesh, expect, machine, clock } = parts;
    this.#parts = parts;
    this.#store = store;
    const seeds = (): Seeds => mesh.seeds().map(({ peers }) => peers);
    this.participant = new Participant(
      { self: mesh.self, expect, machine, random: Math.random, seeds },
      stored,
      clock(),
    );
    this.#view = this.#look();
    this.#channel = mesh.channel('raft', envelopeSchema, (from, envelope) => {
      if (this.storeFault === null) this.act((nowMs) => this.participant.receive(from, envelope, nowMs));
    });
    mesh.watch({
      up: (peer) => this.act((nowMs) => this.participant.linked(peer, nowMs)),
      down: (peer) => this.act((nowMs) => this.participant.unlinked(peer.id, nowMs)),
    });
  }

  get self(): Peer {
    return this.#parts.mesh.self;
  }

  /** Why this agent takes no part in the cluster, if it knows. */
  get problem(): string | null {
    if (this.storeFault === null) return this.participant.standing.obstacle;
    return `the Raft store cannot be written (${this.storeFault}); make room in dataDir`;
  }

  get state(): State {
    return this.#view.state;
  }

  get members(): readonly Member[] {
    return this.#view.members;
  }

  get leadership(): Leadership {
    return this.#view.leadership;
  }

  /** Whether all that the leader has said is committed is stored and applied here. */
  get caughtUp(): boolean {
    return this.#view.caughtUp;
  }

  quorumAgeMs(): number | null {
    const current = this.#view.established && this.#view.leadership.term === this.participant.raft.term;
    return current ? this.participant.quorumAgeMs(this.#parts.clock()) : null;
  }

  async propose(command: Command, signal: AbortSignal): Promise<void> {
    const bytes = encode(this.#parts.machine.commandSchema.parse(command));
    if (bytes.length > MAX_PAYLOAD_BYTES) {
      throw new RangeError(`A change of ${bytes.length} bytes is over the limit of ${MAX_PAYLOAD_BYTES}`);
    }
    signal.throwIfAborted();
    this.#stopped.signal.throwIfAborted();
    const proposal = randomTag(Math.random);
    const outcome = once(this.#events, proposal, { signal }) as Promise<[string | null]>;
    this.act(() => this.participant.proposals.add(proposal, bytes));
    const [failure] = await outcome.finally(() => this.participant.proposals.withdraw(proposal));
    if (failure !== null) throw new Error(`The change may not have been made: ${failure}`);
  }

  watch(listener: () => void): void {
    this.#events.on('change', listener);
  }

  /** Resolves at the first batch after which `holds`. */
  async until(holds: () => boolean, signal: AbortSignal): Promise<void> {
    while (!holds()) await once(this.#events, 'batch', { signal });
  }

  start(): void {
    this.#started = true;
    this.act((nowMs) => this.participant.tick(nowMs));
  }

  async stop(): Promise<void> {
    if (this.#stopped.signal.aborted) return;
    const { raft } = this.participant;
    const heir = this.storeFault === null ? (raft.leader?.handOver(this.#parts.clock()) ?? null) : null;
    if (heir !== null) {
      this.act(() => undefined);
      const over = (): boolean => (this.leadership.leader ?? this.self).id !== this.self.id || !raft.reaches(heir);
      await this.until(over, AbortSignal.timeout(TRANSFER_TIMEOUT_MS)).catch(() => undefined);
    }
    this.#stopped.abort(new Error('The agent is stopping'));
    clearTimeout(this.#timer);
    await this.#pumping;
    this.#show(this.#leaderless());
    this.participant.proposals.abandon(STOPPED);
    this.#settle(this.participant.proposals.takeOutcomes());
    await this.#store.close();
  }

  /** Gives the participant an event, then carries out what follows from it. */
  act(event: (nowMs: number) => void): void {
    if (this.#stopped.signal.aborted) return;
    event(this.#parts.clock());
    this.#dirty = true;
    if (this.#started) this.#pumping ??= Promise.resolve().then(() => this.#pump());
  }

  /** Events that arrive during a write gather in the next batch, so a busy log costs few syncs. */
  async #pump(): Promise<void> {
    const { clock, log } = this.#parts;
    while (this.#dirty && !this.#stopped.signal.aborted) {
      this.#dirty = false;
      const { write, messages, outcomes, notes } = this.participant.drain(clock());
      const view = this.#look();
      if (write !== null && !(await this.#save(write))) {
        this.#settle(outcomes.map(({ proposal }) => ({ proposal, failure: STOPPED })));
        break;
      }
      for (const { peerId, envelope } of messages) this.#channel.send(peerId, envelope);
      for (const { level, text } of notes) log[level](text);
      this.#show(view);
      this.#settle(outcomes);
      this.#events.emit('batch');
    }
    this.#pumping = null;
    clearTimeout(this.#timer);
    if (this.#stopped.signal.aborted) return;
    this.#keepConnected();
    const waitMs = Math.ceil(this.participant.deadlineMs - clock());
    this.#timer = setTimeout(() => this.act((nowMs) => this.participant.tick(nowMs)), Math.max(1, waitMs + 1));
  }

  /** Tries until it succeeds; false if the agent stops first. */
  async #save(write: Write): Promise<boolean> {
    const { signal } = this.#stopped;
    while (!signal.aborted) {
      try {
        await this.#store.write(write);
        if (this.storeFault !== null) this.#parts.log.info('The Raft store can be written again');
        this.storeFault = null;
        return true;
      } catch (error) {
        const cause = messageOf(error);
        if (this.storeFault === null) {
          this.#parts.log.error(`Cannot write the Raft store (${cause}); out of the cluster until dataDir has room`);
        }
        this.storeFault ??= cause;
        this.#show(this.#leaderless());
        await sleep(WRITE_RETRY_MS, undefined, { signal }).catch(() => undefined);
      }
    }
    return false;
  }

  #settle(outcomes: readonly ProposalOutcome[]): void {
    for (const { proposal, failure } of outcomes) this.#events.emit(proposal, failure);
  }

  #look(): ReplicaView<State> {
    const { applier, members, leader, raft } = this.participant;
    if (members !== this.#members.source) {
      this.#members = { source: members, peers: members.map((member) => ({ ...member, id: peerIdOf(member.id) })) };
    }
    const established = raft.leader?.established ?? false;
    const leadership = { term: raft.term, leader };
    return { state: applier.state, members: this.#members.peers, leadership, established, caughtUp: raft.caughtUp };
  }

  #leaderless(): ReplicaView<State> {
    const leadership = { term: this.leadership.term, leader: null };
    return { ...this.#view, leadership, established: false, caughtUp: false };
  }

  #show(view: ReplicaView<State>): void {
    const last = this.#view;
    const { term, leader } = view.leadership;
    const sameLeader = term === last.leadership.term && leader?.id === last.leadership.leader?.id;
    this.#view = sameLeader ? { ...view, leadership: last.leadership } : view;
    if (!sameLeader && leader !== null) this.#parts.log.info({ term, leader: leader.name }, 'New leader');
    const same = view.state === last.state && view.members === last.members && view.established === last.established;
    if (!same || !sameLeader) this.#events.emit('change');
  }

  #keepConnected(): void {
    const wanted = this.participant.peerTable.wanted(this.participant.raft);
    if (wanted !== this.#kept) this.#parts.mesh.keepConnected(wanted);
    this.#kept = wanted;
  }
}
