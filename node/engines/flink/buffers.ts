// How long records wait in Flink's network buffers, from the gauges of the bytes that are queued there.
import { sum } from '../../model/numbers.ts';
import type { GraphVertex } from './layout.ts';
import { QueueAge } from './queue-age.ts';
import { idleOf, type TaskRates } from './rates.ts';

/** Before a task that is idle for longer, records wait only to be flushed, and no cap is to blame for that. */
const MOST_IDLE = 0.5;
/** By Flink's defaults, a sender flushes this often. */
const FLUSH_SECONDS = 0.1;
/** By Flink's defaults, a channel holds up to ten buffers at its sender, and two at its receiver. */
const MOST_SENT_PER_RECEIVED = 5;

interface TaskScene {
  readonly tasks: readonly TaskRates[];
  readonly stages: readonly TaskRates[];
  /** The vertices that may have a queue before them. */
  readonly pressed: ReadonlySet<string>;
}

const isPressed = (task: TaskRates): boolean => idleOf(task) < MOST_IDLE;
const ofVertex = (tasks: readonly TaskRates[], id: string): TaskRates[] =>
  tasks.filter(({ vertexId }) => vertexId === id);
const outputOf = (tasks: readonly TaskRates[], id: string): number =>
  sum(ofVertex(tasks, id).map(({ bytes }) => bytes.output));

/**
 * The part of a sender's queue that is for the vertex `id`, since it has one gauge for all its `receivers`. What a flush
 * explains goes by their traffic, and the rest to those that show signs of a queue.
 */
function shareOf(id: string, receivers: readonly TaskRates[], queuedBytes: number, { pressed }: TaskScene): number {
  const unflushed = ({ bytesPerSecond }: TaskRates): number => bytesPerSecond * FLUSH_SECONDS;
  // A channel within one TaskManager queues nothing at its receiver.
  const signs = (stage: TaskRates): number =>
    stage.bytes.input + (pressed.has(stage.vertexId) ? unflushed(stage) + 1 : 0);
  const by = (weigh: typeof signs): number =>
    sum(ofVertex(receivers, id).map(weigh)) / (sum(receivers.map(weigh)) || 1);
  const explained = Math.min(1, sum(receivers.map(unflushed)) / (queuedBytes || 1));
  return explained * by(unflushed) + (1 - explained) * by(signs);
}

/** Buffers can keep an overload from `pendingRecords` for many seconds. */
export class Buffers {
  readonly #graph: readonly GraphVertex[];
  readonly #ages = new Map<string, QueueAge>();
  #wasPressed: readonly string[] = [];
  #atSeconds = 0;

  constructor(graph: readonly GraphVertex[]) {
    this.#graph = graph;
  }

  /** Seconds along the slowest path. `tasks` are this host's; each of `stages` stands for all the subtasks of a vertex. */
  next(tasks: readonly TaskRates[], stages: readonly TaskRates[], windowSeconds: number): number {
    this.#atSeconds += windowSeconds;
    const pressed = [...tasks, ...stages].filter(isPressed).map(({ vertexId }) => vertexId);
    // One idle window between others may be a task that waits for a checkpoint.
    const scene = { tasks, stages, pressed: new Set([...pressed, ...this.#wasPressed]) };
    this.#wasPressed = pressed;
    const paths = new Map<string, number>();
    for (const vertex of this.#graph) {
      const waited = this.#waitBefore(vertex, scene);
      const before = Math.max(0, ...vertex.inputs.map((id) => paths.get(id) ?? 0));
      paths.set(vertex.id, before + (scene.pressed.has(vertex.id) ? waited : 0));
    }
    return Math.max(0, ...paths.values());
  }

  /** One slow subtask among many hardly moves their mean, so those of this host are dated too. */
  #waitBefore(vertex: GraphVertex, scene: TaskScene): number {
    const [stage] = ofVertex(scene.stages, vertex.id);
    if (!stage) return 0;
    const own = ofVertex(scene.tasks, vertex.id);
    const sent = this.#bytesSentTo(vertex, scene);
    const pressedHere = Math.max(1, own.filter(isPressed).length);
    const ownWaits = own.map((task, index) => {
      const sentToTask =
        stage.bytes.input > 0
          ? task.bytes.input * Math.min(MOST_SENT_PER_RECEIVED, sent.byAll / stage.bytes.input)
          : sent.fromHere / pressedHere;
      const waited = this.#age(`${vertex.id} ${index}`, task, isPressed(task) ? sentToTask : 0);
      return isPressed(task) ? waited : 0;
    });
    return Math.max(this.#age(vertex.id, stage, sent.byAll), ...ownWaits);
  }

  #bytesSentTo({ id, inputs }: GraphVertex, scene: TaskScene): { byAll: number; fromHere: number } {
    const sent = { byAll: 0, fromHere: 0 };
    for (const sender of new Set(inputs)) {
      const receivers = this.#graph.flatMap((each) =>
        each.inputs.includes(sender) ? ofVertex(scene.stages, each.id) : [],
      );
      const queuedBytes = outputOf(scene.stages, sender);
      const share = shareOf(id, receivers, queuedBytes, scene);
      sent.byAll += share * queuedBytes;
      sent.fromHere += share * outputOf(scene.tasks, sender);
    }
    return sent;
  }

  #age(key: string, { bytes }: TaskRates, sentBytes: number): number {
    if (Number.isNaN(bytes.consumed)) return 0;
    const age = this.#ages.get(key) ?? new QueueAge();
    this.#ages.set(key, age);
    return age.next(this.#atSeconds, bytes.consumed, bytes.input + sentBytes);
  }
}
