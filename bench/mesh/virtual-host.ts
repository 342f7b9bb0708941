// One agent on a virtual clock: the production Raft, controller, leader's loop and gossip pacing, without sockets.
import type * as z from 'zod';
import { LeaderLoop } from '../../node/agent/leader-loop.ts';
import { Sharing } from '../../node/agent/sharing.ts';
import type { Config } from '../../node/config/schema.ts';
import { peerIdOf } from '../../node/consensus/core/members.ts';
import { Participant } from '../../node/consensus/core/participant.ts';
import { blankStored, randomTag } from '../../node/consensus/core/stored.ts';
import type { Member, Replica } from '../../node/consensus/replica.ts';
import { sharedStateMachine, type SharedCommand, type SharedState } from '../../node/control/shared-state.ts';
import { strategyKind } from '../../node/control/strategies.ts';
import type { Topic } from '../../node/mesh/mesh.ts';
import { toBytes } from '../../node/mesh/wire.ts';
import type { Peer } from '../../node/model/peer.ts';
import type { Random } from '../../node/model/random.ts';
import { View } from '../../node/model/view.ts';
import type { Clock } from '../../node/runtime/clock.ts';
import type { SimulatedAgent } from '../../node/sim/simulator/simulated-agent.ts';

export interface World {
  readonly config: Config;
  readonly clock: Clock;
  readonly random: Random;
  readonly founders: readonly Peer[];
  send(from: VirtualHost, toId: string, message: unknown, deliver: (to: VirtualHost) => void): void;
  publish(from: VirtualHost, message: unknown, deliver: (to: VirtualHost) => void): void;
  link(from: VirtualHost, toId: string): void;
}

export class VirtualHost {
  readonly self: Peer;
  readonly agent: SimulatedAgent;
  readonly participant: Participant<SharedState, SharedCommand>;
  readonly view = new View();
  readonly traffic = { messages: 0, bytes: 0 };
  readonly #world: World;
  readonly #leaderLoop: LeaderLoop;
  readonly #sharing: Sharing;
  readonly #topics = new Map<string, (authorId: string, message: never) => void>();
  readonly #replica: Replica<SharedState, SharedCommand>;
  #members: { source: readonly Member[]; peers: readonly Member[] } = { source: [], peers: [] };
  #wanted: readonly Peer[] = [];

  constructor(self: Peer, agent: SimulatedAgent, world: World) {
    const { config, clock, random, founders } = world;
    [this.self, this.agent, this.#world] = [self, agent, world];
    const seeds = (): Peer[][] => founders.map((founder) => [founder]);
    const options = { self, expect: founders.length, machine: sharedStateMachine, random, seeds };
    this.participant = new Participant(options, blankStored(random), clock());
    this.#replica = this.#asReplica();
    const parts = { config, clock, replica: this.#replica, view: this.view };
    this.#leaderLoop = new LeaderLoop({
      ...parts,
      strategy: strategyKind(config.control),
      send: (id, grant) =>
        world.send(this, id, grant, (to) => to.agent.dispatch(clock(), { kind: 'grant', fromId: self.id, grant })),
    });
    agent.send = (message) => {
      if (message.kind === 'propose') this.participant.proposals.add(randomTag(random), toBytes(message.command));
      else {
        const { toId, report } = message;
        world.send(this, toId, report, (to) => to.#leaderLoop.dispatch({ kind: 'report', fromId: self.id, report }));
      }
    };
    const topic = <Message>(
      name: string,
      _: z.ZodType<Message>,
      receive: (authorId: string, message: Message) => void,
    ): Topic<Message> => {
      this.#topics.set(name, receive);
      return {
        publish: (message) => world.publish(this, message, (to) => to.#topics.get(name)?.(self.id, message as never)),
      };
    };
    this.#sharing = new Sharing({ ...parts, mesh: { self, topic, watch: () => undefined } }, random);
  }

  /** Runs Raft's timer if it is due, and sends what Raft has to say. */
  pump(): void {
    const { participant } = this;
    const world = this.#world;
    if (world.clock() >= participant.deadlineMs) participant.tick(world.clock());
    for (const { peerId, envelope } of participant.drain(world.clock()).messages) {
      world.send(this, peerId, envelope, (to) => to.participant.receive(this.self, envelope, world.clock()));
    }
    const wanted = participant.peerTable.wanted(participant.raft);
    if (wanted !== this.#wanted) for (const { id } of wanted) world.link(this, id);
    this.#wanted = wanted;
  }

  /** One control interval. */
  tick(): void {
    const { leadership, state, members } = this.#replica;
    const nowMs = this.#world.clock();
    this.#leaderLoop.dispatch({ kind: 'tick' });
    this.agent.follow(nowMs, {
      term: leadership.term,
      leaderId: leadership.leader?.id ?? null,
      state,
      hosts: members.length,
    });
    this.agent.read(nowMs);
    this.#sharing.share(this.agent.logic.sample(nowMs));
  }

  #asReplica(): Replica<SharedState, SharedCommand> {
    const { participant } = this;
    const members = (): readonly Member[] => {
      const source = participant.members;
      if (source !== this.#members.source) {
        this.#members = { source, peers: source.map((member) => ({ ...member, id: peerIdOf(member.id) })) };
      }
      return this.#members.peers;
    };
    return {
      get state() {
        return participant.applier.state;
      },
      get members() {
        return members();
      },
      get leadership() {
        return { term: participant.raft.term, leader: participant.leader };
      },
      quorumAgeMs: () => participant.quorumAgeMs(this.#world.clock()),
      propose: () => Promise.reject(new Error('No host leaves here')),
      watch: () => undefined,
      start: () => undefined,
      stop: () => Promise.resolve(),
    };
  }
}
