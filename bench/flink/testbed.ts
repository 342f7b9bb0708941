// Three modelled hosts, each a real TaskManager behind a bridge, and all that must be undone afterwards.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { CpuCurve } from '../../node/model/cpu-curve.ts';
import { messageOf } from '../../node/model/errors.ts';
import { sum } from '../../node/model/numbers.ts';
import { freePort } from '../../node/sim/rig/ports.ts';
import { startKafka } from '../servers/kafka.ts';
import { Bridge, type BridgeTotals } from './bridge.ts';
import { FlinkCluster } from './cluster.ts';
import { createCpuGroup, type CpuGroup } from './cpu-group.ts';
import { buildExamples, examplesAreBuilt } from './examples.ts';
import { FedJob } from './fed-job.ts';
import type { ReferenceJob } from './reference-jobs.ts';

/** Three agents can lose their leader and still have a quorum. */
const HOSTS = ['host-1', 'host-2', 'host-3'];
/** The hosts together leave two fifths of the machine to the JobManager and the agents. */
export const CORES_PER_HOST = Math.min(0.5, os.availableParallelism() / 5);
/** An agent reads the energy counter at any moment, so this is the error in the time of its readings. */
const TICK_MS = 10;

export interface JobOptions {
  readonly shuffle?: string;
  /** The records pass through a real broker. */
  readonly kafka?: boolean;
}

export interface TestbedOptions {
  readonly cpu: CpuCurve;
  /** Takes a line on each step. */
  readonly say: (line: string) => void;
  readonly signal: AbortSignal;
}

export class Testbed {
  readonly dir = fs.mkdtempSync(path.join(os.tmpdir(), 'wattmesh-flink-'));
  readonly bridges = new Map<string, Bridge>();
  readonly #options: TestbedOptions;
  readonly #undo: (() => void | Promise<void>)[] = [() => fs.rmSync(this.dir, { recursive: true, force: true })];
  #flink: FlinkCluster | undefined;

  private constructor(options: TestbedOptions) {
    this.#options = options;
  }

  /** Whatever becomes of `work`, no process, cgroup or file is left. */
  static async use<T>(options: TestbedOptions, work: (testbed: Testbed) => Promise<T>): Promise<T> {
    const testbed = new Testbed(options);
    try {
      await testbed.#start();
      return await work(testbed);
    } finally {
      await testbed.#close();
    }
  }

  get flink(): FlinkCluster {
    if (!this.#flink) throw new Error('Flink has not started');
    return this.#flink;
  }

  get totals(): BridgeTotals {
    const all = [...this.bridges.values()].map((bridge) => bridge.totals);
    const total = (key: keyof BridgeTotals): number => sum(all.map((totals) => totals[key]));
    return { cpuSeconds: total('cpuSeconds'), joules: total('joules'), uncappedJoules: total('uncappedJoules') };
  }

  /** Runs `job`, with no input yet, for as long as `work` takes. */
  async withJob<T>(job: ReferenceJob, options: JobOptions, work: (fed: FedJob) => Promise<T>): Promise<T> {
    const { signal } = this.#options;
    const ratePort = await freePort();
    const feed = ['--rate', '0', '--rate-port', String(ratePort)];
    const input = options.kafka ? await this.#feedThroughKafka(feed) : feed;
    const args = [...input, '--shuffle', options.shuffle ?? 'global'];
    const jobId = await this.flink.submit(job.name, job.lanes === 1 ? HOSTS.length : 1, args, signal);
    const { client } = this.flink;
    const lastVertexId = (await client.job(jobId, signal)).vertices.at(-1)?.id ?? '';
    const result = await work(new FedJob(job, { client, jobId, lastVertexId, ratePort }));
    await this.flink.cancel(jobId, signal);
    return result;
  }

  /** The producer has a Flink of its own, so that its work is not the hosts'. Gives the arguments for a consumer. */
  async #feedThroughKafka(feed: readonly string[]): Promise<string[]> {
    const { say, signal } = this.#options;
    say('Starting a Kafka broker and a producer');
    const broker = await startKafka({ dir: path.join(this.dir, 'kafka'), partitions: HOSTS.length }, signal);
    this.#undo.push(() => broker.stop());
    const producer = await this.#startFlink('producer', ['producer']);
    await producer.ready(signal);
    const kafka = ['--kafka', broker.address];
    // One record a second makes the topic, which a consumer must find when it starts.
    await producer.submit('KafkaSentences', 1, [...kafka, ...feed, '--rate', '1'], signal);
    return kafka;
  }

  async #startFlink(folder: string, hosts: readonly string[]): Promise<FlinkCluster> {
    const cluster = await FlinkCluster.launch(path.join(this.dir, folder), hosts);
    this.#undo.push(() => cluster.stop());
    return cluster;
  }

  async #start(): Promise<void> {
    const { cpu, say, signal } = this.#options;
    const groups = new Map<string, CpuGroup>();
    for (const host of HOSTS) {
      const group = createCpuGroup(`${path.basename(this.dir)}-${host}`);
      this.#undo.push(() => group.remove());
      groups.set(host, group);
    }
    if (!examplesAreBuilt()) {
      say('Fetching Flink and building examples/ with Maven');
      await buildExamples(signal);
    }
    say(`Starting Flink with ${HOSTS.length} TaskManagers`);
    this.#flink = await this.#startFlink('flink', HOSTS);
    await this.flink.ready(signal);
    say(`Flink's web interface is at ${this.flink.url}`);

    for (const [host, group] of groups) {
      group.add(this.flink.pidOf(host));
      this.bridges.set(host, new Bridge(path.join(this.dir, host), group, cpu, CORES_PER_HOST));
    }
    let tickedMs = performance.now();
    const timer = setInterval(() => {
      const seconds = (performance.now() - tickedMs) / 1000;
      tickedMs += seconds * 1000;
      for (const bridge of this.bridges.values()) bridge.advance(seconds);
    }, TICK_MS);
    this.#undo.push(() => clearInterval(timer));
  }

  async #close(): Promise<void> {
    for (const undo of this.#undo.toReversed()) {
      try {
        await undo();
      } catch (error) {
        console.error(`Could not clean up: ${messageOf(error)}`);
        process.exitCode = 1;
      }
    }
  }
}
