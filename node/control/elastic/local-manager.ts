// The thresholds and the ranking are from Cardellini, Lo Presti, Nardelli and Russo Russo, 2017. They add or remove one
// replica at a time. Each step restarts a job, so here one step goes as far as the measured demand asks.
import type { ElasticConfig } from '../../config/elastic.ts';
import { isSource, type JobFlow, type OperatorFlow } from '../../model/job-flow.ts';
import { MAX_NAME_LENGTH } from '../../model/limits.ts';
import { clamp, round, sum } from '../../model/numbers.ts';
import type { Random } from '../../model/random.ts';
import { OVERLOADED_CPU_BUSY, type ManagerReport, type ScalingProposal } from './proposals.ts';
import type { Shape } from './state.ts';

const SCALE_IN_SHARE = 0.75;
/** One measurement can be wrong, so no step does more than double or halve. */
const LONGEST_STEP = 2;
/** Until the job has been seen to restart. */
const FIRST_DOWNTIME_SECONDS = 10;

export type ManagerSettings = Pick<ElasticConfig, 'minReplicas' | 'maxReplicas' | 'utilisation'>;

/** One period, as this host saw it. */
export interface Period {
  /** Null where the operators are unknown, or managed by other hosts. */
  readonly flow: JobFlow | null;
  /** Some host of the job had a cap. */
  readonly capped: boolean;
  readonly cpuBusy: number | null;
  /** Hosts that could take work from this one. Empty if the job cannot be migrated. */
  readonly neighbours: readonly string[];
}

const percent = (share: number): string => `${Math.round(100 * share)}%`;

function shapeOf(flow: JobFlow): Shape {
  return flow.map(({ id, name, replicas }) => ({ id, name: name.slice(0, MAX_NAME_LENGTH), replicas }));
}

/** Arrived over consumed: above 1 while a backlog grows, and below 1 while one is worked off. */
function demandOf(flow: JobFlow): number {
  const sources = flow.filter(isSource);
  const consumed = sum(sources.map((source) => source.consumed));
  return consumed > 0 ? sum(sources.map((source) => source.arrived ?? source.consumed)) / consumed : 1;
}

/** Proposes for one job, on one host. It changes nothing itself. */
export class LocalManager {
  /** The cost of each proposal. */
  downtimeSeconds = FIRST_DOWNTIME_SECONDS;

  readonly #names: { readonly job: string; readonly host: string };
  readonly #settings: ManagerSettings;
  readonly #random: Random;
  /** By operator, as last measured with no cap. */
  #secondsPerRecord = new Map<string, number>();

  constructor(names: { readonly job: string; readonly host: string }, settings: ManagerSettings, random: Random) {
    this.#names = names;
    this.#settings = settings;
    this.#random = random;
  }

  report(period: Period): ManagerReport {
    const { flow, capped, cpuBusy } = period;
    if (flow && !capped) this.#learn(flow);
    const demand = demandOf(flow ?? []);
    const proposals = [...(flow ?? []).map((operator) => this.#scaling(operator, demand)), this.#migration(period)];
    return {
      job: this.#names.job,
      cpuBusy,
      shape: flow && shapeOf(flow),
      proposals: proposals.filter((proposal) => proposal !== null),
    };
  }

  #learn(flow: JobFlow): void {
    const known = flow.filter(({ utilisation, consumed }) => utilisation !== null && consumed > 0);
    this.#secondsPerRecord = new Map(
      known.map(({ id, utilisation, replicas, consumed }) => [id, ((utilisation ?? 0) * replicas) / consumed]),
    );
  }

  /**
   * A cap keeps replicas busy on purpose. Taken at face value, that would add replicas for every watt saved and never
   * remove one, so the work is counted at the speed that the operator has with no cap.
   */
  #replicasAtWork({ id, utilisation, replicas, consumed }: OperatorFlow): number | null {
    const uncapped = this.#secondsPerRecord.get(id);
    if (utilisation === null) return null;
    return Math.min(utilisation * replicas, uncapped === undefined ? Infinity : uncapped * consumed);
  }

  #scaling(operator: OperatorFlow, demand: number): ScalingProposal | null {
    const { minReplicas, maxReplicas, utilisation: limit } = this.#settings;
    const { id, replicas: from, mostReplicas } = operator;
    const atWork = this.#replicasAtWork(operator);
    if (atWork === null) return null;
    const needed = atWork * demand;
    const name = operator.name.slice(0, MAX_NAME_LENGTH);
    const common = {
      cost: this.downtimeSeconds,
      reason: `${name} needs ${percent(needed / from)} of its replicas' time`,
    };

    const more = Math.min(Math.ceil(needed / limit), from * LONGEST_STEP, maxReplicas, mostReplicas ?? Infinity);
    if (more > from) {
      const gain = 2 + clamp((needed / from - limit) / (1 - limit), 0, 1);
      return { kind: 'scale-out', change: { id, name, from, to: more }, gain: round(gain, 3), ...common };
    }
    const enough = Math.floor(Math.max(needed, atWork) / (SCALE_IN_SHARE * limit)) + 1;
    const fewer = Math.max(enough, Math.ceil(from / LONGEST_STEP), minReplicas);
    if (fewer >= from) return null;
    const gain = (from - fewer) / from;
    return { kind: 'scale-in', change: { id, name, from, to: fewer }, gain: round(gain, 3), ...common };
  }

  #migration({ cpuBusy, neighbours }: Period): ScalingProposal | null {
    if (cpuBusy === null || cpuBusy < OVERLOADED_CPU_BUSY) return null;
    const [from, to] = [this.#names.host, neighbours[Math.floor(this.#random() * neighbours.length)]];
    if (to === undefined) return null;
    const gain = 1 + clamp((cpuBusy - OVERLOADED_CPU_BUSY) / (1 - OVERLOADED_CPU_BUSY), 0, 1);
    const reason = `the CPU of ${from} is ${percent(cpuBusy)} busy`;
    return { kind: 'migrate', move: { from, to }, gain: round(gain, 3), cost: this.downtimeSeconds, reason };
  }
}
