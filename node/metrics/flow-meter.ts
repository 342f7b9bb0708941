// From two looks at all of a job's operators to their rates.
import type { JobFlow, OperatorFlow } from '../model/job-flow.ts';
import { clamp } from '../model/numbers.ts';

/** Counters since the operator's replicas started, added up over them. Those that the engine lacks are NaN. */
export interface OperatorTally extends Pick<OperatorFlow, 'id' | 'name' | 'replicas' | 'mostReplicas'> {
  /** The mean age of its replicas when they were counted. */
  readonly ageMs: number;
  readonly busyMs: number;
  readonly consumed: number;
  readonly sent: number;
  /** A gauge of the records that wait for a source. */
  readonly pending: number;
  readonly inputs: OperatorFlow['inputs'];
}

export interface JobTally {
  /** Changes whenever the counters start again. */
  readonly run: string;
  readonly operators: readonly OperatorTally[];
}

/** Reads a whole job from its engine. */
export interface FlowReader {
  /** The job since the last call. Null at first, and when it was not running, or not the same, throughout. */
  read(signal: AbortSignal): Promise<JobFlow | null>;
}

function flowOf(before: OperatorTally, after: OperatorTally): OperatorFlow {
  const { id, name, replicas, mostReplicas } = after;
  const seconds = (after.ageMs - before.ageMs) / 1000;
  const rate = (key: 'busyMs' | 'consumed' | 'sent' | 'pending'): number => (after[key] - before[key]) / seconds;
  const [utilisation, arrived] = [rate('busyMs') / 1000 / replicas, rate('consumed') + rate('pending')];
  const inputs = after.inputs.map(({ from, executed }) => {
    const earlier = before.inputs.find((input) => input.from === from)?.executed ?? 0;
    return { from, executed: Math.max(0, executed - earlier) / seconds };
  });
  return {
    id,
    name,
    replicas,
    mostReplicas,
    utilisation: Number.isNaN(utilisation) ? null : clamp(utilisation, 0, 1),
    consumed: rate('consumed'),
    arrived: Number.isNaN(arrived) ? null : Math.max(0, arrived),
    sent: rate('sent'),
    inputs,
  };
}

export class FlowMeter {
  #last: JobTally | null = null;
  #flow: JobFlow | null = null;

  /** While the engine has not counted every operator again, the previous flow comes again. */
  next(tally: JobTally | null): JobFlow | null {
    const last = tally?.run === this.#last?.run ? this.#last : null;
    const pairs = (tally?.operators ?? []).flatMap((after) => {
      const before = last?.operators.find(({ id, replicas }) => id === after.id && replicas === after.replicas);
      const goesOn =
        before && after.ageMs >= before.ageMs && after.consumed >= before.consumed && after.sent >= before.sent;
      return goesOn ? { before, after } : [];
    });
    const isWhole = pairs.length > 0 && pairs.length === tally?.operators.length;
    if (isWhole && pairs.some(({ before, after }) => after.ageMs === before.ageMs)) return this.#flow;
    this.#last = tally;
    this.#flow = isWhole ? pairs.map(({ before, after }) => flowOf(before, after)) : null;
    return this.#flow;
  }
}
