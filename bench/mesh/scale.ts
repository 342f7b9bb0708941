// Counts messages in simulated clusters of 100 and 1,000 hosts. Gossip is counted as reaching every host once.
import { configSchema } from '../../node/config/schema.ts';
import { strategyKind } from '../../node/control/strategies.ts';
import { toBytes, toGossip } from '../../node/mesh/wire.ts';
import { sum } from '../../node/model/numbers.ts';
import type { Peer } from '../../node/model/peer.ts';
import { gaussian, seededRandom } from '../../node/model/random.ts';
import { XEON_4316 } from '../../node/model/cpus.ts';
import { ModelledHost } from '../../node/sim/plant/modelled-host.ts';
import { ModelledJob } from '../../node/sim/plant/modelled-job.ts';
import { SimulatedAgent } from '../../node/sim/simulator/simulated-agent.ts';
import { driftingRate } from './agents.ts';
import type { Part } from './row.ts';
import { VirtualHost, type World } from './virtual-host.ts';

/** Also the time that a message takes. */
const STEP_MS = 50;
const [WARM_UP_SECONDS, COUNTED_SECONDS] = [120, 240];
/** What counts as the same, or as linear. */
const TOLERANCE = 1.2;

interface Rates {
  readonly messages: number;
  readonly bytes: number;
}

function buildFleet(size: number): { hosts: VirtualHost[]; run(seconds: number): void } {
  const [config, random] = [configSchema.parse({ control: { mode: 'enforce' } }), seededRandom(size)];
  const models = Array.from(
    { length: size },
    () => new ModelledHost({ cpu: XEON_4316, peakRate: 1000 + 500 * random() }),
  );
  const job = new ModelledJob({ lanes: [models] });
  const scenario = {
    job,
    control: config.control,
    maxDelaySeconds: 2,
    rateAt: driftingRate,
    durationSeconds: 0,
    seed: size,
  };
  const peerAt = (i: number): Peer => ({ id: `peer${i}`, name: `host-${i}`, address: `host-${i}:7400` });
  const byId = new Map<string, VirtualHost>();
  let [nowMs, inFlight] = [0, [] as (() => void)[]];

  const carry = (
    from: VirtualHost | null,
    to: VirtualHost,
    bytes: number,
    deliver: (to: VirtualHost) => void,
  ): void => {
    inFlight.push(() => deliver(to));
    for (const { traffic } of from === to ? [] : [to, ...(from ? [from] : [])]) {
      traffic.messages += 1;
      traffic.bytes += bytes;
    }
  };
  const world: World = {
    config,
    random,
    clock: () => nowMs,
    founders: [0, 1, 2].map(peerAt),
    send(from, toId, message, deliver) {
      const to = byId.get(toId);
      if (to) carry(from, to, toBytes(message).length, deliver);
    },
    publish(from, message, deliver) {
      const bytes = toGossip(message)?.length ?? NaN;
      for (const to of byId.values()) {
        if (to === from) continue;
        // An author pays only for its own links. The others get it from a relay.
        const linked = from.participant.peerTable.links.has(to.self.id);
        carry(linked ? from : null, to, bytes, deliver);
      }
    },
    link(from, toId) {
      const to = byId.get(toId);
      if (!to || to === from || from.participant.peerTable.links.has(toId)) return;
      from.participant.linked(to.self, nowMs);
      to.participant.linked(from.self, nowMs);
    },
  };
  const hosts = models.map((model, i) => {
    const agent = new SimulatedAgent(peerAt(i).name, model, scenario, strategyKind(config.control), random);
    return new VirtualHost(peerAt(i), agent, world);
  });
  for (const host of hosts) byId.set(host.self.id, host);
  for (const host of hosts) for (const { id } of world.founders) world.link(host, id);

  const phases = config.control.interval / STEP_MS;
  const run = (seconds: number): void => {
    for (const endMs = nowMs + seconds * 1000; nowMs < endMs;) {
      nowMs += STEP_MS;
      job.run(driftingRate(nowMs / 1000) * (1 + 0.02 * gaussian(random)), STEP_MS / 1000);
      const arriving = inFlight;
      inFlight = [];
      for (const deliver of arriving) deliver();
      hosts.forEach((host, i) => {
        if (i % phases === (nowMs / STEP_MS) % phases) host.tick();
        host.pump();
      });
    }
  };
  return { hosts, run };
}

function measure(size: number): Record<'leader' | 'voter' | 'learner', Rates> {
  const fleet = buildFleet(size);
  const { hosts } = fleet;
  fleet.run(WARM_UP_SECONDS);
  for (const { self, participant, view } of hosts) {
    const counts = [participant.members.length, participant.applier.state.cache.length, [...view.entries()].length];
    if (counts.some((count) => count < size)) {
      throw new Error(`Of ${size} hosts, ${self.name} has ${counts.join(', ')} in its members, cache and view`);
    }
  }
  for (const { traffic } of hosts) traffic.messages = traffic.bytes = 0;
  fleet.run(COUNTED_SECONDS);

  const roleOf = ({ participant: { raft } }: VirtualHost): string =>
    raft.leader ? 'leader' : raft.log.voters.includes(raft.id) ? 'voter' : 'learner';
  const meanOf = (role: string): Rates => {
    const traffics = hosts.filter((host) => roleOf(host) === role).map(({ traffic }) => traffic);
    const rate = (key: keyof Rates): number =>
      sum(traffics.map((each) => each[key])) / traffics.length / COUNTED_SECONDS;
    return { messages: rate('messages'), bytes: rate('bytes') };
  };
  return { leader: meanOf('leader'), voter: meanOf('voter'), learner: meanOf('learner') };
}

export const scale: Part = () => {
  const [hundred, thousand] = [measure(100), measure(1000)];
  const show = ({ messages, bytes }: Rates): string => `${messages.toFixed(1)} (${(bytes / 1000).toFixed(1)})`;
  const rows = (['learner', 'voter', 'leader'] as const).map((role) => {
    const factor = TOLERANCE * (role === 'leader' ? 10 : 1);
    return {
      measure: `Simulated ${role}: messages (kB) a second, in and out, at 100 and 1,000 hosts`,
      wattmesh: `${show(hundred[role])}, ${show(thousand[role])}`,
      target: role === 'leader' ? 'linear' : 'the same',
      met: (['messages', 'bytes'] as const).every((key) => thousand[role][key] <= factor * hundred[role][key]),
    };
  });
  return Promise.resolve(rows);
};
