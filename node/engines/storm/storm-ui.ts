// The part of the Storm UI's REST API that Storm 1 and 2 share.
// https://storm.apache.org/releases/current/STORM-UI-REST-API.html
import * as z from 'zod';
import { expectShape } from '../../metrics/answer-shape.ts';
import type { HttpClient } from '../../metrics/http-client.ts';

/** Storm formats decimals as text in its JVM's locale: "0.250" or "0,250". */
const decimal = z.union([z.number(), z.string().transform((text) => Number(text.replace(',', '.')))]);

const summarySchema = z.object({
  topologies: z.array(z.object({ id: z.string(), name: z.string(), status: z.string() })),
});

const topologySchema = z.object({
  spouts: z.array(z.object({ spoutId: z.string() })),
  workers: z.array(z.object({ host: z.string(), componentNumTasks: z.record(z.string(), z.number()) })),
});

const componentSchema = z.object({
  executorStats: z.array(
    z.object({
      id: z.string(),
      host: z.string(),
      /** As of the report that carried the counts, which makes it their timestamp. */
      uptimeSeconds: z.number().nullish(),
      emitted: z.number().nullish(),
      /** Bolts only. */
      executed: z.number().nullish(),
      failed: z.number().nullish(),
      /** The share of the last ten minutes that a bolt spent executing. */
      capacity: decimal.nullish(),
    }),
  ),
});

export type TopologySummary = z.output<typeof summarySchema>['topologies'][number];
export type Topology = z.output<typeof topologySchema>;
export type Executor = z.output<typeof componentSchema>['executorStats'][number];

export class StormUi {
  readonly #client: HttpClient;

  constructor(client: HttpClient) {
    this.#client = client;
  }

  async find(name: string, signal: AbortSignal): Promise<TopologySummary | undefined> {
    const { topologies } = await this.#get(['summary'], summarySchema, signal);
    return topologies.find((topology) => topology.name === name);
  }

  topology(id: string, signal: AbortSignal): Promise<Topology> {
    return this.#get([id], topologySchema, signal);
  }

  /** Their counts since they started, without Storm's own streams. */
  async executors(id: string, component: string, signal: AbortSignal): Promise<Executor[]> {
    return (await this.#get([id, 'component', component], componentSchema, signal)).executorStats;
  }

  async #get<Shape>(parts: string[], schema: z.ZodType<Shape>, signal: AbortSignal): Promise<Shape> {
    const { json } = await this.#client.getJson(`/api/v1/topology/${parts.map(encodeURIComponent).join('/')}`, signal);
    return expectShape(schema, json, 'the Storm UI');
  }
}
