// A whole topology's components, from the counts and the means that its executors keep from their start.
import { FlowMeter, type OperatorTally } from '../../metrics/flow-meter.ts';
import type { JobFlow } from '../../model/job-flow.ts';
import { sum } from '../../model/numbers.ts';
import type { Component, Executor, StormUi, StormTopology } from './storm-ui.ts';

/** Ackers, tick tuples and the like. */
export const isSystemComponent = (id: string): boolean => id.startsWith('__');

function tallyOf(id: string, isSpout: boolean, { tasks, inputStats, executorStats }: Component): OperatorTally {
  const total = (pick: (executor: Executor) => number | null | undefined): number =>
    sum(executorStats.map((executor) => pick(executor) ?? 0));
  const parents = new Set(inputStats.map(({ component }) => component).filter((parent) => !isSystemComponent(parent)));
  return {
    id,
    name: id,
    replicas: executorStats.length,
    mostReplicas: tasks ?? null,
    ageMs: (1000 * total(({ uptimeSeconds }) => uptimeSeconds)) / executorStats.length,
    // Storm does not time a spout's work.
    busyMs: isSpout ? NaN : total(({ executed, executeLatency }) => (executed ?? 0) * (executeLatency ?? 0)),
    consumed: total(({ emitted, executed }) => (isSpout ? emitted : executed)),
    sent: total(({ transferred }) => transferred),
    pending: NaN,
    inputs: [...parents].map((from) => ({
      from,
      executed: sum(inputStats.filter(({ component }) => component === from).map(({ executed }) => executed ?? 0)),
    })),
  };
}

export class StormFlow {
  readonly #ui: StormUi;
  readonly #meter = new FlowMeter();

  constructor(ui: StormUi) {
    this.#ui = ui;
  }

  async read(topologyId: string, { spouts, bolts }: StormTopology, signal: AbortSignal): Promise<JobFlow | null> {
    const spoutIds = spouts.map(({ spoutId }) => spoutId);
    const ids = [...spoutIds, ...bolts.map(({ boltId }) => boltId)].filter((id) => !isSystemComponent(id));
    const tallies = await Promise.all(
      ids.map(async (id) => tallyOf(id, spoutIds.includes(id), await this.#ui.component(topologyId, id, signal))),
    );
    // Storm names a bolt's inputs only once it has executed a tuple. Until then it would pass for a source.
    const operators = tallies.filter(({ id, inputs }) => spoutIds.includes(id) || inputs.length > 0);
    return this.#meter.next({ run: topologyId, operators });
  }
}

/** The mean time from a spout's emit to its ack, of the tuples acked between two looks. Unknown without acks. */
export class CompleteLatency {
  #last = { acked: NaN, totalMs: NaN };

  next(spouts: readonly Executor[]): number | null {
    const [last, acked] = [this.#last, sum(spouts.map((spout) => spout.acked ?? 0))];
    const totalMs = sum(spouts.map((spout) => (spout.acked ?? 0) * (spout.completeLatency ?? 0)));
    this.#last = { acked, totalMs };
    return acked > last.acked && totalMs > last.totalMs ? (totalMs - last.totalMs) / (acked - last.acked) / 1000 : null;
  }
}
