// A chain of operators with one queue before it, which stands still for a while whenever it is reconfigured.
import type { JobStanding } from '../../node/control/elastic/standing.ts';
import type { ReplicaChange } from '../../node/control/elastic/state.ts';
import { utilityOf } from '../../node/control/utility.ts';
import { FlowMeter, type OperatorTally } from '../../node/metrics/flow-meter.ts';
import type { Intent } from '../../node/model/intent.ts';
import type { JobFlow } from '../../node/model/job-flow.ts';

export interface ChainSpec {
  readonly intent: Intent & { readonly maxDelaySeconds: number };
  /** The records a second that one replica of each operator can take. */
  readonly capacities: readonly number[];
  readonly replicas: readonly number[];
  readonly restartSeconds: number;
}

export class ModelledChain {
  readonly spec: ChainSpec;
  readonly replicas: number[];
  reconfigurations = 0;
  downSeconds = 0;
  delaySeconds = 0;
  /** Scales every capacity, as a crowded host would. */
  speed = 1;
  readonly #meter = new FlowMeter();
  #backlog = 0;
  #restartLeftSeconds = 0;
  #last = { arrived: 0, processed: 0 };
  /** Since the last restart. */
  #run = { seconds: 0, records: 0, recordsAtFullSpeed: 0 };

  constructor(spec: ChainSpec) {
    this.spec = spec;
    this.replicas = [...spec.replicas];
  }

  /** Undefined while it restarts. */
  get standing(): JobStanding | undefined {
    if (this.#run.seconds === 0) return undefined;
    const { intent } = this.spec;
    const { arrived, processed } = this.#last;
    const juice = arrived > processed ? processed / arrived : 1;
    const utility = utilityOf(intent, { delaySeconds: this.delaySeconds, latencySeconds: null, juice }) ?? 0;
    return {
      priority: intent.priority,
      share: utility / intent.priority,
      pressure: this.delaySeconds / intent.maxDelaySeconds,
      throughput: processed,
      held: false,
      cappedHost: null,
      bar: null,
    };
  }

  runOneSecond(arrived: number): void {
    const isDown = this.#restartLeftSeconds-- > 0;
    const most =
      this.speed * Math.min(...this.spec.capacities.map((each, index) => each * (this.replicas[index] ?? 0)));
    const processed = isDown ? 0 : Math.min(this.#backlog + arrived, most);
    this.#backlog += arrived - processed;
    this.delaySeconds = this.#backlog / Math.max(1, arrived);
    this.#last = { arrived, processed };
    this.downSeconds += Number(isDown);
    this.#run.seconds += Number(!isDown);
    this.#run.records += processed;
    this.#run.recordsAtFullSpeed += processed / this.speed;
  }

  rescale(changes: readonly ReplicaChange[]): void {
    for (const { id, to } of changes) this.replicas[Number(id)] = to;
    this.reconfigurations++;
    this.#restartLeftSeconds = this.spec.restartSeconds;
    this.#run = { seconds: 0, records: 0, recordsAtFullSpeed: 0 };
  }

  /** Since the last call. */
  readFlow(): JobFlow | null {
    const { seconds, records, recordsAtFullSpeed } = this.#run;
    const operators = this.spec.capacities.map((capacity, index): OperatorTally => ({
      id: String(index),
      name: `stage ${index}`,
      replicas: this.replicas[index] ?? 0,
      mostReplicas: null,
      ageMs: 1000 * seconds,
      busyMs: (1000 * recordsAtFullSpeed) / capacity,
      consumed: records,
      sent: records,
      pending: index === 0 ? this.#backlog : NaN,
      inputs: index === 0 ? [] : [{ from: String(index - 1), executed: records }],
    }));
    return this.#meter.next(seconds > 0 ? { run: String(this.reconfigurations), operators } : null);
  }
}
