// Flink's latency markers, which its sources send if `metrics.latency.interval` is set. Each task keeps the mean time
// that the last 128 took to reach it.
import type { Clock } from '../../runtime/clock.ts';
import type { FlinkClient } from './client.ts';
import type { JobLayout, VertexLayout } from './layout.ts';

const MEAN = /^latency\..*operator_subtask_index\.(\d+)\.latency_mean$/;
const READ_EVERY_MS = 3000;
/** A metric appears with its first marker. */
const NAMES_EVERY_MS = 15_000;

/** For one layout. */
export class MarkerLatency {
  /** To the slowest task on this host; null until a marker has come. */
  seconds: number | null = null;

  readonly #client: FlinkClient;
  readonly #clock: Clock;
  readonly #jobId: string;
  readonly #vertices: readonly VertexLayout[];
  #names: { readonly id: string; readonly names: string[] }[] = [];
  #namesDueMs = -Infinity;
  #dueMs = -Infinity;

  constructor({ client, clock }: { client: FlinkClient; clock: Clock }, jobId: string, { vertices }: JobLayout) {
    this.#client = client;
    this.#clock = clock;
    this.#jobId = jobId;
    this.#vertices = vertices.filter(({ local }) => local.length > 0);
  }

  async update(signal: AbortSignal): Promise<void> {
    const nowMs = this.#clock();
    if (nowMs < this.#dueMs) return;
    this.#dueMs = nowMs + READ_EVERY_MS;
    if (nowMs >= this.#namesDueMs) {
      this.#names = await Promise.all(this.#vertices.map((vertex) => this.#namesOf(vertex, signal)));
      this.#namesDueMs = nowMs + NAMES_EVERY_MS;
    }
    const asked = this.#names.map(({ id, names }) => this.#client.subtaskMetrics(this.#jobId, id, names, signal));
    const meansMs = (await Promise.all(asked)).flatMap((metrics) => [...metrics.values()]).filter((ms) => ms >= 0);
    this.seconds = meansMs.length > 0 ? Math.max(...meansMs) / 1000 : null;
  }

  async #namesOf({ id, local }: VertexLayout, signal: AbortSignal): Promise<{ id: string; names: string[] }> {
    const names = (await this.#client.metricNames(this.#jobId, id, signal)).flatMap((name) => {
      const subtask = Number(MEAN.exec(name)?.[1]);
      return local.some(({ index }) => index === subtask) ? `${subtask}.${name}` : [];
    });
    return { id, names };
  }
}
