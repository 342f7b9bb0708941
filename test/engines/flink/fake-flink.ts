// A JobManager's REST API on a virtual clock, with the habits of the real one. test/real/flink checks the real one.
import { once } from 'node:events';
import http from 'node:http';
import { afterAll, onTestFinished, vi } from 'vitest';
import { sourceSchema } from '../../../node/config/source.ts';
import { openSource } from '../../../node/engines/open-source.ts';
import { recordingLog } from '../../support/helpers.ts';

// The source pauses for the fetch that it has started. Here that is over by the next request.
vi.mock('node:timers/promises', () => ({ setTimeout: async () => undefined }));
afterAll(() => void vi.doUnmock('node:timers/promises'));

const SOURCE = 'Source__my_feed';
const RECORD_BYTES = 100;

/**
 * `hosts` places the subtasks. Each handles `rate` records a second, and is `busy` for that share of the time. `queued`
 * and `unsent` are the records in the buffers before and after it. A source's `gauges` are further metrics of its operator.
 */
export function vertex(id, hosts, traits = {}) {
  const tasks = hosts.map((host) => ({ host, status: 'RUNNING', rate: 100, busy: 0.5, backPressure: 0, ...traits }));
  return { id, tasks, isSource: id.startsWith('source') };
}

export class FakeFlink {
  nowMs = 1_000_000;
  jobs = [];
  requests = [];
  hung = new Set();
  capped = false;
  fetchIntervalMs = 200;
  settings = [{ key: 'metrics.fetcher.update-interval', value: '200 ms' }];
  #fetchedMs = -Infinity;
  #fetching;

  static async start(hosts) {
    const flink = Object.assign(new FakeFlink(), { hosts });
    const server = http.createServer((request, response) => {
      flink.requests.push(request.url);
      const answer = request.url.length > 4096 ? undefined : flink.answer(new URL(request.url, 'http://localhost'));
      response.writeHead(answer ? 200 : 404).end(JSON.stringify(answer ?? { errors: ['Not found'] }));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    flink.stop = () => server.close().closeAllConnections();
    onTestFinished(flink.stop);
    return Object.assign(flink, { url: `http://127.0.0.1:${server.address().port}` });
  }

  /** The job has been running for ten minutes. */
  run(name, vertices) {
    const job = { id: String(this.jobs.length + 1).repeat(32), name, state: 'RUNNING', checkpoints: {} };
    this.jobs.push(job);
    this.deploy(job, vertices, 600_000);
    return job;
  }

  deploy(job, vertices, ageMs = 0) {
    Object.assign(job, { vertices, changedAtMs: this.nowMs - ageMs });
    for (const task of vertices.flatMap(({ tasks }) => tasks)) {
      Object.assign(task, { ageMs: 0, records: 0, busyMs: 0, backPressuredMs: 0 });
      this.#work(task, ageMs);
    }
  }

  advance(ms) {
    this.#finishFetch();
    this.nowMs += ms;
    for (const task of this.#tasks()) this.#work(task, ms);
  }

  /** The source's `tick` lets a second pass and reads. */
  async open(job, host, settings = {}) {
    const config = sourceSchema.parse({
      type: 'flink',
      url: this.url,
      timeout: '2m',
      maxRequestsPerSecond: 1e6,
      ...settings,
    });
    const context = {
      capped: () => this.capped,
      job,
      host,
      key: 'jobs[0].source',
      intervalMs: 1000,
      clock: () => this.nowMs,
      ...recordingLog(),
    };
    const source = await openSource(config, context);
    onTestFinished(() => source.close());
    const read = () => source.read(new AbortController().signal);
    const tick = async (times = 1) => {
      let result;
      for (let i = 0; i < times; i++) result = await (this.advance(1000), read());
      return result;
    };
    return { source, read, tick, logged: context.lines };
  }

  #tasks = () => this.jobs.flatMap((job) => job.vertices.flatMap(({ tasks }) => tasks));

  #work(task, ms) {
    task.ageMs += ms;
    task.records += (task.rate * ms) / 1000;
    task.busyMs += task.busy * ms;
    task.backPressuredMs += task.backPressure * ms;
    if (task.queuedGrowth) task.queued = (task.queued ?? 0) + (task.queuedGrowth * ms) / 1000;
    if (task.pending !== undefined) task.pending += ((task.pendingGrowth ?? 0) * ms) / 1000;
  }

  #metricsOf(task) {
    return {
      numRecordsIn: task.records,
      numBytesIn: task.records * RECORD_BYTES,
      'Shuffle.Netty.Input.Buffers.inputQueueSize': (task.queued ?? 0) * RECORD_BYTES,
      'Shuffle.Netty.Output.Buffers.outputQueueSize': (task.unsent ?? 0) * RECORD_BYTES,
      accumulateBusyTimeMs: task.legacy ? NaN : task.busyMs,
      accumulateBackPressuredTimeMs: task.backPressuredMs,
      accumulateIdleTimeMs: task.ageMs - task.busyMs - task.backPressuredMs,
      busyTimeMsPerSecond: task.legacy ? NaN : 1000 * (task.minuteBusy ?? task.busy),
    };
  }

  /** A request is answered from the previous fetch; the one that it starts is there for the next. */
  #fetch() {
    this.#finishFetch();
    if (this.nowMs - this.#fetchedMs <= this.fetchIntervalMs) return;
    this.#fetchedMs = this.nowMs;
    this.#fetching = [];
    for (const job of this.jobs) {
      this.#fetching.push([job, { uptime: this.nowMs - job.changedAtMs, ...job.checkpoints }]);
      for (const { tasks, isSource } of job.vertices) {
        for (const task of tasks.filter(({ host, status }) => !this.hung.has(host) && status === 'RUNNING')) {
          const ofSource = isSource && {
            numRecordsIn: 0,
            [`${SOURCE}.numRecordsIn`]: task.legacy ? 0 : task.records,
            [`${SOURCE}.numRecordsOut`]: task.records,
            ...Object.fromEntries(
              Object.entries(task.gauges ?? {}).map(([name, value]) => [`${SOURCE}.${name}`, value]),
            ),
            ...(task.pending !== undefined && { [`${SOURCE}.pendingRecords`]: task.pending }),
          };
          this.#fetching.push([task, { ...this.#metricsOf(task), ...ofSource }]);
        }
      }
    }
  }

  #finishFetch() {
    for (const [owner, metrics] of this.#fetching ?? []) owner.fetched = metrics;
    this.#fetching = undefined;
  }

  #overviewOf({ id, name, state, vertices, changedAtMs }) {
    const tasks = vertices.flatMap((each) => each.tasks);
    const count = (status) => tasks.filter((task) => task.status === status).length;
    const counts = { total: tasks.length, running: count('RUNNING'), finished: count('FINISHED') };
    const times = { 'start-time': 0, duration: this.nowMs, 'last-modification': changedAtMs };
    return { jid: id, name, state, tasks: counts, ...times };
  }

  answer({ pathname, searchParams }) {
    if (pathname === '/jobs/overview') return { jobs: this.jobs.map((job) => this.#overviewOf(job)) };
    if (pathname === '/jobmanager/config') return this.settings;
    if (pathname === '/taskmanagers') {
      const path = (index) => `pekko.tcp://flink@198.51.100.${index + 1}:6122/user/rpc/taskmanager_0`;
      return { taskmanagers: this.hosts.map((id, index) => ({ id, path: path(index) })) };
    }
    const [, , jobId, part, vertexId, ...rest] = pathname.split('/');
    const job = this.jobs.find(({ id }) => id === jobId);
    if (!job) return undefined;
    if (part === undefined) {
      return {
        vertices: job.vertices.map(({ id, tasks }) => ({ id, name: id, parallelism: tasks.length })),
        plan: {
          nodes: job.vertices.map(({ id, isSource }) => (isSource ? { id } : { id, inputs: [{ id: 'source' }] })),
        },
      };
    }
    const tasks = job.vertices.find(({ id }) => id === vertexId)?.tasks;
    if (part === 'vertices' && rest.length === 0) {
      const started = { 'start-time': job.changedAtMs };
      return (
        tasks && {
          subtasks: tasks.map(({ status, host }, subtask) => ({ subtask, status, 'taskmanager-id': host, ...started })),
        }
      );
    }
    this.#fetch();
    const names = searchParams.get('get')?.split(',');
    if (rest[0] === 'subtasks') return summed(tasks, names);
    return names.flatMap((id) => {
      const [, index, name] = /^(\d+)\.(.*)/.exec(id) ?? [];
      const value = part === 'metrics' ? job.fetched?.[id] : tasks[index]?.fetched?.[name];
      return value === undefined ? [] : { id, value: String(value) };
    });
  }
}

function summed(tasks, names) {
  const known = new Set(tasks.flatMap((task) => Object.keys(task.fetched ?? {})));
  if (!names) return [...known].map((id) => ({ id }));
  if (!names.every((name) => known.has(name))) return [];
  return names.map((id) => {
    const sum = tasks.reduce((total, task) => total + (task.fetched?.[id] ?? 0), 0);
    return { id, sum: Number.isNaN(sum) ? 'NaN' : sum };
  });
}
