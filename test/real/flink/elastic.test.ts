import { expect, test } from 'vitest';
import { askJson } from '../../../bench/flink/cluster.ts';
import { FedJob } from '../../../bench/flink/fed-job.ts';
import { createAgents, leaderOf } from '../../../bench/flink/fleet.ts';
import { WORD_COUNT } from '../../../bench/flink/reference-jobs.ts';
import { Testbed } from '../../../bench/flink/testbed.ts';
import { XEON_4316 } from '../../../node/model/cpus.ts';
import { freePort } from '../../../node/sim/rig/ports.ts';
import { waitFor } from '../../../node/sim/rig/wait.ts';

const signal = new AbortController().signal;
const PATIENCE = { timeoutMs: 120_000, everyMs: 500 };
const ELASTIC = { maxReplicas: 2, period: '3s', scaleInAfter: '3s' };
const LOW_RATE = 300;

/** Each call keeps the input a little above whatever the job manages, so that the test rests on no machine's speed. */
function overloader(fed) {
  let [last, throughput] = [undefined, 5000];
  return async () => {
    const now = await fed.progress(signal);
    if (last) throughput += ((1000 * (now.processed - last.processed)) / (now.atMs - last.atMs) - throughput) / 3;
    last = now;
    const queuedSeconds = (now.offered - now.processed) / throughput;
    await fed.setRate(Math.max(1000, throughput) * (queuedSeconds < 4 ? 2 : queuedSeconds < 8 ? 1.1 : 0.9), signal);
  };
}

const logOf = (agent, message) =>
  agent
    .log()
    .split('\n')
    .filter((line) => line.includes(message));

async function story(flink, agents, fed) {
  const { jobId } = fed.placement;
  const asked = async () => {
    const requirements = await askJson(`${flink.url}/jobs/${jobId}/resource-requirements`, { signal });
    return Math.max(...Object.values(requirements).map(({ parallelism }) => parallelism.upperBound));
  };
  const runsWith = async (replicas) => {
    const [{ vertices }, [{ tasks }]] = await Promise.all([flink.client.job(jobId, signal), flink.client.jobs(signal)]);
    const widths = vertices.map(({ parallelism }) => parallelism);
    return Math.max(...widths) === replicas && tasks.running === widths.reduce((a, b) => a + b);
  };

  const overload = overloader(fed);
  await waitFor('a request for more replicas', async () => (await overload(), (await asked()) === 2), PATIENCE);
  const first = agents.find((agent) => logOf(agent, 'carrying out').length > 0);
  await first.stop('SIGKILL');
  const others = agents.filter((agent) => agent !== first);
  const second = await leaderOf(others, signal);
  expect((await second.status()).elastic).toMatchObject({ inFlight: { kind: 'scale-out' }, history: [] });
  first.start();

  // The feed is away while the job restarts, and comes back with the rate of its checkpoint.
  const calm = () => fed.setRate(LOW_RATE, signal).then(Boolean, () => null);
  await waitFor('two replicas', async () => (await calm(), (await runsWith(2)) && (await calm()) !== null), PATIENCE);
  await waitFor('one replica again', async () => (await asked()) === 1 && (await runsWith(1)), PATIENCE);

  const { history, inFlight } = (await first.status()).elastic;
  const actions = [...history, ...(inFlight ? [inFlight] : [])];
  expect(actions[0]).toMatchObject({ kind: 'scale-out', outcome: 'done' });
  expect(new Set(actions.slice(1).map(({ kind }) => kind))).toEqual(new Set(['scale-in']));
  expect(agents.flatMap((agent) => logOf(agent, 'carrying out'))).toHaveLength(actions.length);
}

test('a job that is short of replicas is scaled out, and in again when its load falls, with the leader killed between', () =>
  Testbed.use({ cpu: XEON_4316, say: () => undefined, signal }, async (testbed) => {
    const { flink } = testbed;
    const ratePort = await freePort();
    const jobId = await flink.submit(WORD_COUNT.name, 1, ['--rate', '1000', '--rate-port', `${ratePort}`], signal);
    const lastVertexId = (await flink.client.job(jobId, signal)).vertices.at(-1).id;
    const agents = await createAgents(testbed, WORD_COUNT.name, { mode: 'enforce' });
    try {
      for (const agent of agents) {
        agent.settings.jobs[0].elastic = ELASTIC;
        agent.start();
      }
      await story(flink, agents, new FedJob(WORD_COUNT, { client: flink.client, jobId, lastVertexId, ratePort }));
    } catch (error) {
      for (const agent of agents) console.log(agent.name, logOf(agent, 'action'), logOf(agent, 'shape":[').slice(-5));
      throw error;
    } finally {
      await Promise.all(agents.map((agent) => agent.stop()));
    }
  }));
