// A running reference job as the demo sees it: what has been offered, and what has come through to the last stage.
import { setTimeout as sleep } from 'node:timers/promises';
import type { FlinkClient } from '../../node/engines/flink/client.ts';
import type { ReferenceJob } from './reference-jobs.ts';
import { askJson } from './cluster.ts';

/** Long enough for the fetch that a request starts. */
const FETCH_MS = 200;

export interface Progress {
  readonly atMs: number;
  readonly offered: number;
  /** Counted at the last stage, so records in Flink's buffers are not among them. */
  readonly processed: number;
}

export interface Placement {
  readonly client: FlinkClient;
  readonly jobId: string;
  readonly lastVertexId: string;
  readonly ratePort: number;
}

export class FedJob {
  readonly job: ReferenceJob;
  readonly placement: Placement;

  constructor(job: ReferenceJob, placement: Placement) {
    this.job = job;
    this.placement = placement;
  }

  get #rateUrl(): string {
    return `http://127.0.0.1:${this.placement.ratePort}/rate`;
  }

  async setRate(recordsPerSecond: number, signal: AbortSignal): Promise<void> {
    await askJson(this.#rateUrl, { method: 'PUT', body: recordsPerSecond.toFixed(3), signal });
  }

  /** The two counts are from within a quarter of a second of each other. */
  async progress(signal: AbortSignal): Promise<Progress> {
    const { client, jobId, lastVertexId } = this.placement;
    const count = async (): Promise<number> =>
      (await client.summedMetrics(jobId, lastVertexId, ['numRecordsIn'], signal)).get('numRecordsIn') ?? 0;
    await count();
    const atMs = performance.now();
    const { offered } = await askJson<{ offered: number }>(this.#rateUrl, { signal });
    await sleep(FETCH_MS, undefined, { signal });
    return { atMs, offered, processed: (await count()) / this.job.fanOut };
  }
}
