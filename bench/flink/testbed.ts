// Three modelled hosts, each a real TaskManager behind a bridge.
import path from 'node:path';
import { sum } from '../../node/model/numbers.ts';
import { freePort } from '../../node/sim/rig/ports.ts';
import { startKafka } from '../servers/kafka.ts';
import type { Bridge, BridgeTotals } from './bridge.ts';
import { FlinkCluster } from './cluster.ts';
import { FedJob } from './fed-job.ts';
import type { ReferenceJob } from './reference-jobs.ts';
import { Site, type TestbedOptions } from './site.ts';

/** Three agents can lose their leader and still have a quorum. */
const HOSTS = ['host-1', 'host-2', 'host-3'];

export interface JobOptions {
  readonly shuffle?: string;
  /** The records pass through a real broker. */
  readonly kafka?: boolean;
}

export class Testbed {
  readonly dir: string;
  readonly bridges = new Map<string, Bridge>();
  readonly #site: Site;
  #flink: FlinkCluster | undefined;

  private constructor(site: Site) {
    this.dir = site.dir;
    this.#site = site;
  }

  /** Whatever becomes of `work`, no process, cgroup or file is left. */
  static use<T>(options: TestbedOptions, work: (testbed: Testbed) => Promise<T>): Promise<T> {
    return Site.use(options, HOSTS, async (site) => {
      const testbed = new Testbed(site);
      await testbed.#start();
      return work(testbed);
    });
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
    const { signal } = this.#site.options;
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
    const { say, signal } = this.#site.options;
    say('Starting a Kafka broker and a producer');
    const broker = await startKafka({ dir: path.join(this.dir, 'kafka'), partitions: HOSTS.length }, signal);
    this.#site.defer(() => broker.stop());
    const producer = await this.#startFlink('producer', ['producer']);
    await producer.ready(signal);
    const kafka = ['--kafka', broker.address];
    // One record a second makes the topic, which a consumer must find when it starts.
    await producer.submit('KafkaSentences', 1, [...kafka, ...feed, '--rate', '1'], signal);
    return kafka;
  }

  async #startFlink(folder: string, hosts: readonly string[]): Promise<FlinkCluster> {
    const cluster = await FlinkCluster.launch(path.join(this.dir, folder), hosts);
    this.#site.defer(() => cluster.stop());
    return cluster;
  }

  async #start(): Promise<void> {
    const { say, signal } = this.#site.options;
    say(`Starting Flink with ${HOSTS.length} TaskManagers`);
    this.#flink = await this.#startFlink('flink', HOSTS);
    await this.flink.ready(signal);
    say(`Flink's web interface is at ${this.flink.url}`);
    for (const host of HOSTS) this.bridges.set(host, this.#site.bridge(host, this.flink.pidOf(host)));
  }
}
