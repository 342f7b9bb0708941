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
  /** Seconds that a tuple may take. */
  msgTimeout: z.number().nullish(),
  spouts: z.array(z.object({ spoutId: z.string() })),
  bolts: z.array(z.object({ boltId: z.string() })).default([]),
  workers: z.array(z.object({ host: z.string(), componentNumTasks: z.record(z.string(), z.number()) })),
});

const componentSchema = z.object({
  /** Executors can change, and tasks cannot. */
  tasks: z.number().nullish(),
  /** Bolts only: one for each stream that it reads. */
  inputStats: z.array(z.object({ component: z.string(), executed: z.number().nullish() })).default([]),
  executorStats: z.array(
    z.object({
      id: z.string(),
      host: z.string(),
      /** As of the report that carried the counts, which makes it their timestamp. */
      uptimeSeconds: z.number().nullish(),
      emitted: z.number().nullish(),
      /** Each copy of a tuple counts. */
      transferred: z.number().nullish(),
      acked: z.number().nullish(),
      /** Spouts only: the mean milliseconds until a tuple is fully processed, over all that were acked. */
      completeLatency: decimal.nullish(),
      /** Bolts only, as is the mean of the milliseconds that each took. */
      executed: z.number().nullish(),
      executeLatency: decimal.nullish(),
      failed: z.number().nullish(),
      /** The share of the last ten minutes that a bolt spent executing. */
      capacity: decimal.nullish(),
    }),
  ),
});

export type TopologySummary = z.output<typeof summarySchema>['topologies'][number];
export type StormTopology = z.output<typeof topologySchema>;
export type Component = z.output<typeof componentSchema>;
export type Executor = Component['executorStats'][number];

export class StormUi {
  readonly #client: HttpClient;

  constructor(client: HttpClient) {
    this.#client = client;
  }

  async find(name: string, signal: AbortSignal): Promise<TopologySummary | undefined> {
    const { topologies } = await this.#get(['summary'], summarySchema, signal);
    return topologies.find((topology) => topology.name === name);
  }

  topology(id: string, signal: AbortSignal): Promise<StormTopology> {
    return this.#get([id], topologySchema, signal);
  }

  /** Its executors' counts since they started, without Storm's own streams. */
  component(id: string, component: string, signal: AbortSignal): Promise<Component> {
    return this.#get([id, 'component', component], componentSchema, signal);
  }

  /** Stops the spouts for `waitSeconds`, then deals the tasks out to this many executors of each component. */
  async rebalance(
    id: string,
    executors: Record<string, number>,
    waitSeconds: number,
    signal: AbortSignal,
  ): Promise<void> {
    const path = `/api/v1/topology/${encodeURIComponent(id)}/rebalance/${waitSeconds}`;
    await this.#client.send('POST', path, { rebalanceOptions: { executors } }, signal);
  }

  async #get<Shape>(parts: string[], schema: z.ZodType<Shape>, signal: AbortSignal): Promise<Shape> {
    const { json } = await this.#client.getJson(`/api/v1/topology/${parts.map(encodeURIComponent).join('/')}`, signal);
    return expectShape(schema, json, 'the Storm UI');
  }
}
