// Flink with its default settings, and two modelled hosts: each is a TaskManager that runs the whole of one SQL job.
import path from 'node:path';
import { freePort } from '../../../node/sim/rig/ports.ts';
import { waitFor } from '../../../node/sim/rig/wait.ts';
import { startKafka } from '../../servers/kafka.ts';
import type { Bridge } from '../bridge.ts';
import { FlinkCluster } from '../cluster.ts';
import { reporterSettings } from '../settings.ts';
import { Site, type TestbedOptions } from '../site.ts';
import { judgeDatagen, judgeKafka, type Truth } from './judge.ts';
import { Ledger } from './ledger.ts';
import { createTopic, PARTITION_SHARES, SkewedProducer } from './producer.ts';
import { datagenStatements, kafkaStatements, ROWS_PER_SECOND } from './queries.ts';

export const JOB_NAMES = ['datagen', 'kafka'] as const;
export type JobName = (typeof JOB_NAMES)[number];

export interface SqlJob {
  /** Also that of its host and its TaskManager. */
  readonly name: JobName;
  readonly dir: string;
  readonly restUrl: string;
  readonly reporterUrl: string;
  readonly bridge: Bridge;
  readonly ledger: Ledger;
  truth(): Truth;
}

interface Query {
  readonly name: JobName;
  readonly parallelism: number;
  readonly partitions: number;
  readonly statements: string[];
}

/** The job's TaskManager is the only one with free slots, so the job lands there. */
async function deploy(site: Site, flink: FlinkCluster, query: Query): Promise<Omit<SqlJob, 'truth'>> {
  const { say, signal } = site.options;
  const { name, parallelism } = query;
  say(`Starting a TaskManager and the ${name} job`);
  const port = await freePort();
  flink.addTaskManager(name, { 'taskmanager.numberOfTaskSlots': parallelism, ...reporterSettings(port) });
  await flink.ready(signal);
  const ledger = new Ledger(path.join(site.dir, `${name}.ledger`), query.partitions);
  const settings = { 'pipeline.name': name, 'pipeline.global-job-parameters': JSON.stringify({ ledger: ledger.file }) };
  await flink.submit('RunSql', parallelism, query.statements, signal, settings);
  const bridge = site.bridge(name, flink.pidOf(name));
  return { name, dir: site.dir, restUrl: flink.url, reporterUrl: `http://127.0.0.1:${port}/metrics`, bridge, ledger };
}

async function startDatagenJob(site: Site, flink: FlinkCluster): Promise<SqlJob> {
  const query = { name: 'datagen', parallelism: 1, partitions: 1, statements: datagenStatements() } as const;
  const job = await deploy(site, flink, query);
  return { ...job, truth: () => judgeDatagen(job.ledger.read(), ROWS_PER_SECOND, Date.now()) };
}

async function startKafkaJob(site: Site, flink: FlinkCluster): Promise<SqlJob> {
  site.options.say('Starting a Kafka broker');
  const broker = await startKafka({ dir: path.join(site.dir, 'broker') }, site.options.signal);
  site.defer(() => broker.stop());
  await createTopic(broker.address);
  const statements = kafkaStatements(broker.address);
  const job = await deploy(site, flink, {
    name: 'kafka',
    parallelism: 2,
    partitions: PARTITION_SHARES.length,
    statements,
  });
  const producer = new SkewedProducer(broker.address);
  site.defer(() => producer.stop());
  return { ...job, truth: () => judgeKafka(job.ledger.read(), producer.log, Date.now()) };
}

/** Whatever becomes of `work`, no process, cgroup or file is left. */
export function withSqlJobs<T>(
  options: TestbedOptions,
  names: readonly JobName[],
  work: (jobs: readonly SqlJob[]) => Promise<T>,
): Promise<T> {
  return Site.use(options, names, async (site) => {
    const flink = await FlinkCluster.launch(path.join(site.dir, 'flink'), [], {});
    site.defer(() => flink.stop());
    const jobs: SqlJob[] = [];
    for (const name of names) jobs.push(await { datagen: startDatagenJob, kafka: startKafkaJob }[name](site, flink));
    const haveRows = (): boolean => jobs.every(({ ledger }) => ledger.read().processed.every((rows) => rows > 0));
    await waitFor('the first rows', haveRows, { signal: options.signal, timeoutMs: 120_000 });
    options.say(`Flink's web interface is at ${flink.url}`);
    return work(jobs);
  });
}
