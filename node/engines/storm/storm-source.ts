// A host's throughput is the tuples that its spouts emit and its bolts execute. Storm shows no back pressure, its
// measure of busy time spans ten minutes, and its page of spout lag starts a JVM for each request. So those stay unknown.
import type { ConfigOf } from '../../config/source.ts';
import { excerpt } from '../../metrics/answer-shape.ts';
import { fillHost } from '../../metrics/host-name.ts';
import { openHttpClient } from '../../metrics/http-client.ts';
import { type Source, type SourceContext, type SourceResult, unknown } from '../../metrics/source.ts';
import type { StampedPoints } from '../../metrics/points.ts';
import { StampedCounters } from '../../metrics/stamped-counters.ts';
import { unhurriedSource } from '../../metrics/unhurried-source.ts';
import { juiceOf } from '../../model/job-flow.ts';
import { sum } from '../../model/numbers.ts';
import type { JobReading } from '../../model/readings.ts';
import { ExecutorWatch, tasksOf } from './executor-watch.ts';
import { CompleteLatency, isSystemComponent, StormFlow } from './flow.ts';
import { type Executor, StormUi, type StormTopology } from './storm-ui.ts';

/** Each page makes Nimbus go through every executor's statistics, and a whole fleet asks. */
const ASKS_A_WINDOW = 6;
const FULL_CAPACITY = 0.9;

/** True for `node-1` and `node-1.example.com`, but not for two addresses or two domains. */
function isSameHost(a: string, b: string): boolean {
  const [short = '', long = ''] = [a, b].map((name) => name.toLowerCase()).sort((x, y) => x.length - y.length);
  return short === long || (/^[^.]*[a-z][^.]*$/.test(short) && long.startsWith(`${short}.`));
}

function componentsOn(host: string, { workers }: StormTopology): string[] {
  const here = workers.filter((worker) => isSameHost(worker.host, host));
  return here.flatMap(({ componentNumTasks }) => Object.keys(componentNumTasks)).filter((id) => !isSystemComponent(id));
}

function tasksAssigned(components: readonly string[], workers: StormTopology['workers']): number {
  return sum(workers.flatMap(({ componentNumTasks }) => components.map((id) => componentNumTasks[id] ?? 0)));
}

function pointsOf(topologyId: string, executors: readonly Executor[]): StampedPoints {
  const points = executors.map(({ id, executed, emitted, uptimeSeconds }) => {
    const point = { value: executed ?? emitted ?? 0, stampMs: (uptimeSeconds ?? 0) * 1000 };
    return [`${topologyId} ${id}`, point] as const;
  });
  return { processed: new Map(points) };
}

export async function openStorm(config: ConfigOf<'storm'>, context: SourceContext): Promise<Source> {
  const client = await openHttpClient(config, context);
  const ui = new StormUi(client);
  const [name, host] = [config.topology ?? context.job, fillHost(config.host, context.host)];
  const hostCounters = new StampedCounters(context.job, config.maxAge, config.window);
  const spoutCounters = new StampedCounters(context.job, config.maxAge, config.window);
  let failures: { count: number; roseMs: number } | undefined;
  let wasElsewhere = false;
  const watch = new ExecutorWatch();
  const [flow, latency] = [new StormFlow(ui), new CompleteLatency()];
  /** Juice needs every component's page, so these are taken only once a window. */
  let service: { atMs: number; figures: Pick<JobReading, 'juice' | 'latencySeconds'> } = {
    atMs: -Infinity,
    figures: {},
  };

  function holdFor(status: string, here: Executor[], spouts: Executor[], atMs: number): string | undefined {
    const count = sum(spouts.map(({ failed }) => failed ?? 0));
    failures = { count, roseMs: count > (failures?.count ?? count) ? atMs : (failures?.roseMs ?? -Infinity) };
    if (status !== 'ACTIVE') return `the topology is ${excerpt(status).toLowerCase()}`;
    if (atMs - failures.roseMs <= config.maxAge) return 'tuples are failing or timing out';
    return here.some(({ capacity }) => (capacity ?? 0) >= FULL_CAPACITY) ? 'a bolt is near its capacity' : undefined;
  }

  /** Other hosts' bolts are for their own agents to watch. */
  function gapIn(
    { spouts, workers }: StormTopology,
    local: string[],
    seen: Record<'here' | 'spouts', Executor[]>,
    atMs: number,
  ): string | undefined {
    const silent = watch.silentOf([...new Set([...seen.spouts, ...seen.here])], atMs);
    if (silent !== undefined) return `the executor ${excerpt(silent)} has stopped reporting`;
    const workersHere = workers.filter((worker) => isSameHost(worker.host, host));
    const spoutIds = spouts.map(({ spoutId }) => spoutId);
    const isWhole =
      tasksOf(seen.here) >= tasksAssigned([...new Set(local)], workersHere) &&
      tasksOf(seen.spouts) >= tasksAssigned(spoutIds, workers);
    return isWhole ? undefined : 'some executors have not reported';
  }

  async function look(signal: AbortSignal): Promise<SourceResult> {
    const summary = await ui.find(name, signal);
    if (!summary) return unknown(`Storm runs no topology named ${name}`);
    const topology = await ui.topology(summary.id, signal);
    if (topology.workers.length === 0) return unknown(`the topology ${name} has no workers`);
    const local = componentsOn(host, topology);
    if (local.length === 0 && !wasElsewhere) {
      // A wrong `host` setting looks just the same, so the operator is shown the names to compare.
      const workers = [...new Set(topology.workers.map((worker) => worker.host))].slice(0, 10);
      context.log.info({ topology: name, host, workers }, 'the topology has no worker on this host');
    }
    wasElsewhere = local.length === 0;
    if (local.length === 0) return { kind: 'good', readings: [] };

    const spoutIds = topology.spouts.map(({ spoutId }) => spoutId);
    const ids = [...new Set([...spoutIds, ...local])];
    const pages = await Promise.all(ids.map(async (id) => (await ui.component(summary.id, id, signal)).executorStats));
    const spouts = pages.slice(0, spoutIds.length).flat();
    const here = pages.flat().filter((executor) => isSameHost(executor.host, host));
    if (here.length === 0) return unknown('the executors on this host have not reported yet');

    const atMs = context.clock();
    const whole = spoutCounters.observe(pointsOf(summary.id, spouts), atMs);
    const jobThroughput = whole.kind === 'good' ? whole.readings[0]?.throughput : undefined;
    const gap = gapIn(topology, local, { here, spouts }, atMs);
    const own = hostCounters.observe(pointsOf(summary.id, here), atMs);
    const hold = holdFor(summary.status, here, spouts, atMs) ?? gap;
    if (atMs - service.atMs >= config.window) {
      const juice = juiceOf((await flow.read(summary.id, topology, signal)) ?? []);
      const latencySeconds = latency.next(spouts);
      service = {
        atMs,
        figures: { ...(juice !== null && { juice }), ...(latencySeconds !== null && { latencySeconds }) },
      };
    }
    if (own.kind === 'unknown') return own;
    const ofJob = {
      ...service.figures,
      ...(hold !== undefined && { hold }),
      ...(jobThroughput !== undefined && { jobThroughput }),
    };
    return { kind: 'good', readings: own.readings.map((reading) => ({ ...reading, ...ofJob })) };
  }

  const pauseMs = (): number => config.window / ASKS_A_WINDOW;
  return unhurriedSource({ look, pauseMs, close: () => client.close() }, config.maxAge, context.clock);
}
