// A real Flink session cluster on loopback, run from the libraries that Maven fetches for examples/.
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { stringify } from 'yaml';
import { flinkSchema } from '../../node/config/flink.ts';
import { FlinkClient, type JobSummary } from '../../node/engines/flink/client.ts';
import { openHttpClient } from '../../node/metrics/http-client.ts';
import { monotonicMs } from '../../node/runtime/clock.ts';
import { freePort } from '../../node/sim/rig/ports.ts';
import { waitFor } from '../../node/sim/rig/wait.ts';
import { SMALL_JVM } from '../servers/maven.ts';
import { ServerProcess } from '../servers/server-process.ts';
import { EXAMPLES_JAR, LIBRARIES } from './examples.ts';

const JVM_FLAGS = [
  ...SMALL_JVM,
  // Flink sizes its thread pools by this.
  '-XX:ActiveProcessorCount=2',
  '--add-opens=java.base/java.util=ALL-UNNAMED',
  '--add-opens=java.base/java.lang=ALL-UNNAMED',
  '-Dorg.slf4j.simpleLogger.showDateTime=true',
];
const JOB_MANAGER = 'jobmanager';
const PATIENCE = { timeoutMs: 120_000, everyMs: 250 };

const SETTINGS = {
  ...Object.fromEntries(
    [
      'jobmanager.rpc.address',
      'jobmanager.bind-host',
      'rest.address',
      'rest.bind-address',
      'taskmanager.host',
      'taskmanager.bind-host',
    ].map((key) => [key, '127.0.0.1']),
  ),
  'jobmanager.scheduler': 'adaptive',
  'jobmanager.adaptive-scheduler.executing.cooldown-after-rescaling': '1 s',
  'metrics.fetcher.update-interval': '250 ms',
  'execution.buffer-timeout.interval': '20 ms',
  'execution.checkpointing.interval': '10 s',
  // A checkpoint need not queue behind the records of a host that is held back.
  'execution.checkpointing.unaligned.enabled': true,
  'execution.checkpointing.aligned-checkpoint-timeout': '1 s',
  'taskmanager.numberOfTaskSlots': 1,
  // Flink's start scripts would work these out.
  'taskmanager.cpu.cores': 1,
  'taskmanager.memory.task.heap.size': '256m',
  'taskmanager.memory.task.off-heap.size': '0m',
  'taskmanager.memory.framework.heap.size': '128m',
  'taskmanager.memory.framework.off-heap.size': '128m',
  'taskmanager.memory.managed.size': '0m',
  'taskmanager.memory.network.min': '32m',
  'taskmanager.memory.network.max': '32m',
  'taskmanager.memory.jvm-metaspace.size': '256m',
  'taskmanager.memory.jvm-overhead.min': '192m',
  'taskmanager.memory.jvm-overhead.max': '192m',
};

/** For the servers that the demo started itself, whose answers need no checking. */
export async function askJson<T>(url: string, init: RequestInit & { signal: AbortSignal }): Promise<T> {
  const response = await fetch(url, init);
  const text = await response.text();
  if (!response.ok) throw new Error(`${url} answered ${response.status}: ${text.slice(0, 4000)}`);
  return JSON.parse(text) as T;
}

export class FlinkCluster {
  readonly url: string;
  readonly client: FlinkClient;
  readonly #processes = new Map<string, ServerProcess>();
  #jarId = '';

  private constructor(url: string, client: FlinkClient) {
    this.url = url;
    this.client = client;
  }

  /** Starts a TaskManager for each host, with the host's name as its id. `ready` waits for them. */
  static async launch(dir: string, hosts: readonly string[]): Promise<FlinkCluster> {
    const own = {
      'rest.port': await freePort(),
      'jobmanager.rpc.port': await freePort(),
      'io.tmp.dirs': dir,
      'web.tmpdir': dir,
      'execution.checkpointing.dir': pathToFileURL(path.join(dir, 'checkpoints')).href,
    };
    fs.mkdirSync(dir, { recursive: true });
    fs.writeFileSync(path.join(dir, 'config.yaml'), stringify({ ...SETTINGS, ...own }));
    const url = `http://127.0.0.1:${own['rest.port']}`;
    const endpoint = flinkSchema.parse({ type: 'flink', url, timeout: '1m' });
    const cluster = new FlinkCluster(
      url,
      new FlinkClient(await openHttpClient(endpoint, { key: '', clock: monotonicMs })),
    );

    const jvm = [...JVM_FLAGS, `-Djava.io.tmpdir=${dir}`, '-cp', path.join(LIBRARIES, '*')];
    const start = (name: string, mainClass: string, ...args: string[]): void => {
      const main = [`org.apache.flink.runtime.${mainClass}`, '--configDir', dir, ...args];
      cluster.#processes.set(name, new ServerProcess('java', [...jvm, ...main], path.join(dir, `${name}.log`)));
    };
    start(JOB_MANAGER, 'entrypoint.StandaloneSessionClusterEntrypoint');
    for (const host of hosts) start(host, 'taskexecutor.TaskManagerRunner', `-Dtaskmanager.resource-id=${host}`);
    return cluster;
  }

  pidOf(host: string): number {
    const pid = this.#processes.get(host)?.pid;
    if (pid === undefined) throw new Error(`${host} has no TaskManager`);
    return pid;
  }

  async ready(signal: AbortSignal): Promise<void> {
    for (const [name, server] of this.#processes) {
      const isUp = async (): Promise<boolean> =>
        (await this.client.taskManagers(signal)).some(({ id }) => id === name) || name === JOB_MANAGER;
      await server.ready(isUp, signal);
    }
    const body = new FormData();
    body.set('jarfile', await fs.openAsBlob(EXAMPLES_JAR), path.basename(EXAMPLES_JAR));
    const upload = await askJson<{ filename: string }>(`${this.url}/jars/upload`, { method: 'POST', body, signal });
    this.#jarId = path.basename(upload.filename);
  }

  /** Runs a class of examples/, and gives the job's id once all its tasks run. */
  async submit(
    className: string,
    parallelism: number,
    args: string[],
    signal: AbortSignal,
    flinkConfiguration: Record<string, string> = {},
  ): Promise<string> {
    const body = JSON.stringify({
      entryClass: `wattmesh.examples.${className}`,
      parallelism,
      programArgsList: args,
      flinkConfiguration,
    });
    const url = `${this.url}/jars/${this.#jarId}/run`;
    const { jobid } = await askJson<{ jobid: string }>(url, { method: 'POST', body, signal });
    await this.#until(
      `${className} to run`,
      jobid,
      ({ tasks }) => tasks.total > 0 && tasks.running === tasks.total,
      signal,
    );
    return jobid;
  }

  async cancel(jobId: string, signal: AbortSignal): Promise<void> {
    await askJson(`${this.url}/jobs/${jobId}`, { method: 'PATCH', signal });
    await this.#until('the job to end', jobId, ({ state }) => state === 'CANCELED', signal);
  }

  async #until(what: string, jobId: string, isMet: (job: JobSummary) => boolean, signal: AbortSignal): Promise<void> {
    const condition = async (): Promise<boolean> =>
      (await this.client.jobs(signal)).some((job) => job.id === jobId && isMet(job));
    await waitFor(what, condition, { ...PATIENCE, signal });
  }

  async stop(): Promise<void> {
    this.client.close();
    await Promise.all([...this.#processes.values()].map((server) => server.stop()));
  }
}
