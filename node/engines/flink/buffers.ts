// How long records wait in Flink's network buffers, from the gauges of the bytes that are queued there.
import { sum } from '../../model/numbers.ts';
import type { GraphVertex } from './layout.ts';
import { QueueAge } from './queue-age.ts';
import { idleOf, type TaskRates } from './rates.ts';

/** Before a task that is idle for longer, records wait only to be flushed, and no cap is to blame for that. */
const MOST_IDLE = 0.5;
/** By Flink's defaults a channel holds up to ten buffers at its sender, and two at its receiver. */
const MOST_SENT_PER_RECEIVED = 5;

export const mayHaveQueue = (task: TaskRates): boolean => idleOf(task) < MOST_IDLE;

/** Buffers can keep an overload from `pendingRecords` for many seconds. */
export class Buffers {
  readonly #graph: readonly GraphVertex[];
  readonly #ages = new Map<string, QueueAge>();
  #atSeconds = 0;

  constructor(graph: readonly GraphVertex[]) {
    this.#graph = graph;
  }

  /** Seconds along the slowest path. `tasks` are this host's; each of `stages` stands for all the subtasks of a vertex. */
  next(tasks: readonly TaskRates[], stages: readonly TaskRates[], windowSeconds: number): number {
    this.#atSeconds += windowSeconds;
    const pressed = new Set([...tasks, ...stages].filter(mayHaveQueue).map(({ vertexId }) => vertexId));
    const stageOf = new Map(stages.map((stage) => [stage.vertexId, stage]));
    const paths = new Map<string, number>();
    for (const vertex of this.#graph) {
      const stage = stageOf.get(vertex.id);
      const own = tasks.filter(({ vertexId }) => vertexId === vertex.id);
      const waited = stage ? this.#waitBefore(stage, own, this.#bytesSentTo(vertex, stageOf, pressed)) : 0;
      const before = Math.max(0, ...vertex.inputs.map((id) => paths.get(id) ?? 0));
      paths.set(vertex.id, before + (pressed.has(vertex.id) ? waited : 0));
    }
    return Math.max(0, ...paths.values());
  }

  /** A sender has one gauge for all its receivers. Its queue is taken to be for those that have one of their own. */
  #bytesSentTo({ id, inputs }: GraphVertex, stageOf: ReadonlyMap<string, TaskRates>, pressed: Set<string>): number {
    // A channel within one TaskManager queues nothing at its receiver.
    const weightOf = (receiver: string): number =>
      (stageOf.get(receiver)?.bytes.input ?? 0) + Number(pressed.has(receiver));
    const fromEach = [...new Set(inputs)].map((sender) => {
      const receivers = this.#graph.filter((vertex) => vertex.inputs.includes(sender));
      const share = weightOf(id) / (sum(receivers.map((receiver) => weightOf(receiver.id))) || 1);
      return share * (stageOf.get(sender)?.bytes.output ?? 0);
    });
    return sum(fromEach);
  }

  /** One slow subtask among many hardly moves their mean, so those of this host are dated too. */
  #waitBefore({ vertexId, bytes }: TaskRates, own: readonly TaskRates[], sentBytes: number): number {
    const ownWaits = own.map((task, index) => {
      const { consumed, input } = task.bytes;
      const sent = input * Math.min(MOST_SENT_PER_RECEIVED, sentBytes / (bytes.input || 1));
      const waited = this.#age(`${vertexId} ${index}`, consumed, input + sent);
      return mayHaveQueue(task) ? waited : 0;
    });
    return Math.max(this.#age(vertexId, bytes.consumed, bytes.input + sentBytes), ...ownWaits);
  }

  #age(key: string, consumedBytes: number, queuedBytes: number): number {
    if (Number.isNaN(consumedBytes)) return 0;
    const age = this.#ages.get(key) ?? new QueueAge();
    this.#ages.set(key, age);
    return age.next(this.#atSeconds, consumedBytes, queuedBytes);
  }
}
