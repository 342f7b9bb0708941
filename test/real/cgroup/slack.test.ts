// A real agent, a real HTTP service, and the kernel's own quota and pressure. The agent's cap becomes that quota, and
// the watts are modelled from the CPU time that the service uses. Needs root.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Bridge } from '../../../bench/flink/bridge.ts';
import { createCpuGroup, ownCgroup } from '../../../bench/flink/cpu-group.ts';
import { readWaitedSeconds } from '../../../node/metrics/pressure.ts';
import { speedAtWatts } from '../../../node/model/cpu-curve.ts';
import { XEON_4316 } from '../../../node/model/cpus.ts';
import { quantile } from '../../../node/model/numbers.ts';
import { seededRandom } from '../../../node/model/random.ts';
import { rig } from '../../support/cluster.ts';
import { scratchDir, until } from '../../support/helpers.ts';

const REQUESTS_A_SECOND = 200;
const TICK_MS = 5;

/** The service in a cgroup of its own, on a modelled host of one core. */
async function startService() {
  const name = `wattmesh-test-${process.pid}`;
  const group = createCpuGroup(name);
  // Where the quota is of cgroup v1, the pressure is in a twin of v2.
  const pressureDir = path.join(ownCgroup('/proc/self', ''), name);
  const isTwin = fs.mkdirSync(pressureDir, { recursive: true }) !== undefined;
  const child = fork(path.join(import.meta.dirname, 'service.ts'), { execArgv: ['--import', 'tsx'] });
  const exit = once(child, 'exit');
  const host = { pressureDir, quotas: [] };
  onTestFinished(async () => {
    clearInterval(host.timer);
    child.kill('SIGKILL');
    await exit;
    if (isTwin) fs.rmdirSync(pressureDir);
    group.remove();
  });
  const [port] = await once(child, 'message');
  group.add(child.pid);
  if (isTwin) fs.writeFileSync(path.join(pressureDir, 'cgroup.procs'), String(child.pid));

  const bridge = new Bridge(scratchDir(), group, XEON_4316, 1);
  let lastMs = performance.now();
  host.timer = setInterval(() => {
    const nowMs = performance.now();
    bridge.advance((nowMs - lastMs) / 1000);
    lastMs = nowMs;
    host.quotas.push(speedAtWatts(XEON_4316, bridge.capWatts ?? Infinity));
  }, TICK_MS);
  return Object.assign(host, { bridge, url: `http://127.0.0.1:${port}` });
}

/** Sends at random times, whether or not answers come. Gives the seconds that each request has taken. */
function generateLoad(url) {
  const [seconds, random, agent] = [[], seededRandom(1), new http.Agent({ keepAlive: true })];
  let [dueMs, timer] = [performance.now(), undefined];
  const send = () => {
    const sentNs = process.hrtime.bigint();
    http
      .get(url, { agent, headers: { 'x-sent-ns': String(sentNs) } }, (response) => {
        response.resume();
        seconds.push(Number(process.hrtime.bigint() - sentNs) / 1e9);
      })
      .on('error', () => seconds.push(Infinity));
    // A generator that was itself held up does not make up for it in one burst.
    dueMs = Math.max(dueMs, performance.now() - 10) - (Math.log(1 - random()) * 1000) / REQUESTS_A_SECOND;
    timer = setTimeout(send, Math.max(0, dueMs - performance.now()));
  };
  send();
  onTestFinished(() => {
    clearTimeout(timer);
    agent.destroy();
  });
  return seconds;
}

/** Runs one agent with `settings` until the quota has fallen, and for 5,000 requests more. */
async function capService(settings) {
  const service = await startService();
  const seconds = generateLoad(service.url);
  const cluster = await rig({ hosts: 1, control: { interval: '1s' } });
  const [agent] = cluster.agents;
  const { sysRoot, procRoot, runDir } = service.bridge.tree;
  Object.assign(agent.settings, { power: { sysRoot, procRoot, runDir }, jobs: [], ...settings(service) });
  await cluster.start();

  const [startMs, startWaited] = [performance.now(), readWaitedSeconds(service.pressureDir)];
  await until(() => service.quotas.at(-1) < 0.7);
  const [requests, ticks] = [seconds.length, service.quotas.length];
  await until(() => seconds.length > requests + 5000);
  const figures = {
    p99Seconds: quantile(seconds, 0.99),
    pressure: ((readWaitedSeconds(service.pressureDir) - startWaited) * 1000) / (performance.now() - startMs),
    medianQuota: quantile(service.quotas.slice(ticks), 0.5),
  };
  console.log(figures, (await agent.status()).nodes[0].reason);
  await agent.stop();
  expect(service.bridge.tree.isRestored()).toBe(true);
  return figures;
}

test('a service keeps its 99th percentile from the first request on, while its quota falls', async () => {
  const { p99Seconds, medianQuota } = await capService(({ url }) => ({
    jobs: [
      {
        name: 'api',
        slo: { maxLatency: '250ms', latencyQuantile: 0.99 },
        source: { type: 'exporter', url: `${url}/metrics`, processed: 'requests_total', latency: 'request_seconds' },
      },
    ],
  }));
  expect(p99Seconds).toBeLessThan(0.25);
  expect(medianQuota).toBeLessThan(0.7);
});

test('with no job, the quota falls as far as the pressure on a protected cgroup allows', async () => {
  const { pressure, medianQuota } = await capService(({ pressureDir }) => ({
    protect: [{ cgroupDir: pressureDir, maxPressure: 0.2 }],
  }));
  expect(pressure).toBeLessThan(0.2);
  expect(medianQuota).toBeLessThan(0.7);
});
