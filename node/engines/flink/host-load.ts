// A host's throughput and backlog in one unit, from the rates of tasks whose records are not alike.
import { arrivalOf } from '../../model/delay.ts';
import { round, sum } from '../../model/numbers.ts';
import type { JobReading } from '../../model/readings.ts';
import { CALM_IDLE, idleOf, type Rates } from './rates.ts';
import type { SourceBacklog } from './source-delay.ts';

const MEMORY_SECONDS = 60;
/** While buffers fill and drain, a task's records say little about its usual share. */
const STRAINED_WEIGHT = 0.02;

interface Stage {
  /** Totals that fade with time. */
  records: number;
  busySeconds: number;
  /** In which it got any records. */
  fedSeconds: number;
}

/**
 * Learns, for each task here, how many records it gets for one that enters the job, and how long each takes.
 *
 * In a steady state, throughput is the records of all tasks added up. When stages run out of step, each record counts
 * by its cost, so that a cheap stage emptying its buffer does not pass for a fast host. A stage that is fed only when a
 * window closes counts for less the rarer that is, so that its bursts do not pass for surges of the input.
 *
 * The backlog is what waits outside the job, plus what waits in Flink's buffers. It grows with the sources' backlog, and by
 * what this host's tasks take less than the sources give.
 */
export class HostLoad {
  readonly #stages: Stage[] = [];
  #jobRecords = 0;
  #wasStrained = false;

  next(
    rates: Rates,
    seconds: number,
    pending: SourceBacklog | null,
    bufferedSeconds: number,
  ): Pick<JobReading, 'throughput' | 'backlog' | 'backlogGrowth'> {
    const { tasks, jobThroughput } = rates;
    const isStrained = tasks.some((task) => idleOf(task) < CALM_IDLE);
    // One calm window between strained ones may be a host that waits for another.
    const isCalm = !isStrained && !this.#wasStrained;
    this.#wasStrained = isStrained;
    this.#learn(rates, isCalm ? seconds : seconds * STRAINED_WEIGHT);

    const records = sum(this.#stages.map((stage) => stage.records));
    const busySeconds = sum(this.#stages.map((stage) => stage.busySeconds));
    // A burst is as many times the usual pace as it is rare, so the first power would only make all bursts alike.
    const weights = this.#stages.map(
      (stage) => (busySeconds > 0 ? stage.busySeconds : stage.records) * stage.fedSeconds ** 2,
    );
    const totalWeight = sum(weights) || 1;
    const share = this.#jobRecords > 0 ? records / this.#jobRecords : 1;
    let throughput = 0;
    for (const [index, stage] of this.#stages.entries()) {
      const rate = tasks[index]?.rate ?? 0;
      // Its rate against its own total, which makes stages comparable.
      const pace = rate > 0 ? rate / stage.records : 0;
      throughput += ((weights[index] ?? 0) / totalWeight) * pace * records;
    }

    // The weights add up to 1 only to within a float's precision.
    throughput = round(throughput, 6);
    if (pending === null) return { throughput, backlog: null, backlogGrowth: null };
    const shortfall = isCalm ? 0 : share * jobThroughput - throughput;
    const backlogGrowth = share * pending.growth + shortfall;
    const arrival = arrivalOf({ throughput, backlogGrowth }) || throughput;
    return { throughput, backlog: share * pending.records + bufferedSeconds * arrival, backlogGrowth };
  }

  #learn({ tasks, jobThroughput }: Rates, seconds: number): void {
    const kept = Math.exp(-seconds / MEMORY_SECONDS);
    this.#jobRecords = this.#jobRecords * kept + jobThroughput * seconds;
    for (const [index, { rate, busy }] of tasks.entries()) {
      const stage = (this.#stages[index] ??= { records: 0, busySeconds: 0, fedSeconds: 0 });
      stage.records = stage.records * kept + rate * seconds;
      stage.busySeconds = stage.busySeconds * kept + (rate > 0 ? busy : 0) * seconds;
      stage.fedSeconds = stage.fedSeconds * kept + (rate > 0 ? seconds : 0);
    }
  }
}
