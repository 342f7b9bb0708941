// The shipped manifests under a real kubelet, started by `run`. Each check goes on from the one before it.
import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { parse, parseAllDocuments, stringify } from 'yaml';
import { Cluster } from '../../node/sim/rig/cluster.ts';
import { waitFor } from '../../node/sim/rig/wait.ts';

const { NODE_ADDRESS, NODE_DIR } = process.env;
assert(NODE_DIR, 'Start this with test/pods/run.');
const CEILING_WATTS = 90;
/** Longer than any wait here, so that a lease which ends cannot pass for a restore. */
const LEASE = '10m';

const run = async (command, ...args) => (await promisify(execFile)(command, args)).stdout.trim();
const kubectl = (...args) => run('kubectl', ...args);
const inAgent = (...args) => kubectl('exec', 'daemonset/wattmesh', '-c', 'agent', '--', ...args);
const until = (what, condition) => waitFor(what, condition, { timeoutMs: 180_000, everyMs: 100 });
const rollout = (name) => kubectl('rollout', 'status', 'daemonset', name, '--timeout=180s');
const podsOf = async (name) =>
  JSON.parse(await kubectl('get', 'pods', '-l', `app.kubernetes.io/name=${name}`, '-o', 'json')).items;

const cluster = await Cluster.create({ hosts: 1 });
const [{ tree, agent }] = cluster.hosts;
for (const [from, to] of [
  [path.join(tree.sysRoot, 'class/powercap'), '/sys/class/powercap'],
  [path.join(tree.sysRoot, 'devices/virtual/powercap'), '/sys/devices/virtual/powercap'],
  // The modelled CPU's load, in the one volume that the pod has for it.
  [tree.procRoot, '/sys/modelled-proc'],
]) {
  execFileSync('mount', ['--mkdir', '--bind', from, to]);
}
const capped = () => until('a cap', () => !tree.isRestored());
const restored = () => until('the original limits', () => tree.isRestored());

/** Only the ConfigMap is changed, as an operator would. */
async function install() {
  const [configMap, daemonSet] = parseAllDocuments(fs.readFileSync('config/daemonset.yaml', 'utf8')).map((each) =>
    each.toJS(),
  );
  const settings = parse(configMap.data['wattmesh.yaml']);
  configMap.data['wattmesh.yaml'] = stringify({
    ...settings,
    mesh: { ...settings.mesh, join: [`${NODE_ADDRESS}:7400`], expect: 1 },
    power: { procRoot: '/sys/modelled-proc' },
    control: { mode: 'enforce', interval: '500ms', lease: LEASE },
    // A spell without a cap would pass for a restore too.
    verification: { share: 0 },
    jobs: agent.settings.jobs,
  });
  const file = path.join(NODE_DIR, 'daemonset.json');
  fs.writeFileSync(file, JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [configMap, daemonSet] }));
  await kubectl('apply', '-f', file);
  await rollout('wattmesh');
}

async function containerOf(name) {
  const [{ status }] = await podsOf('wattmesh');
  return [...status.initContainerStatuses, ...status.containerStatuses].find((each) => each.name === name);
}

/** Resolves with a function that signals every process of that container, as the runtime does. */
async function signaller(name) {
  const id = (await containerOf(name)).containerID.replace('containerd://', '');
  return (signal) => run('ctr', '--namespace', 'k8s.io', 'tasks', 'kill', '--all', '--signal', signal, id);
}

const restarted = (name, times) =>
  until(`the ${name} to restart`, async () => {
    const { restartCount, ready } = await containerOf(name);
    return restartCount === times && ready;
  });

/** The agent is stopped under a cap, and the kubelet cannot start another. So only the guardian can restore. */
async function killAgentUnderCap() {
  const signal = await signaller('agent');
  await until('the agent to stand still under a cap', async () => {
    await capped();
    await signal('SIGSTOP');
    if (!tree.isRestored()) return true;
    await signal('SIGCONT');
    return false;
  });
  const kubelet = Number(fs.readFileSync(path.join(NODE_DIR, 'kubelet.pid'), 'utf8'));
  process.kill(kubelet, 'SIGSTOP');
  await signal('SIGKILL');
  await restored().finally(() => process.kill(kubelet, 'SIGCONT'));
}

const checks = {
  async 'the pod becomes ready on a tainted node, and caps'() {
    await kubectl('taint', 'node', 'node-1', 'dedicated=flink:NoSchedule', 'dedicated=flink:NoExecute');
    const files = [`--from-file=secret=${cluster.secretFile}`, `--from-file=token=${cluster.tokenFile}`];
    await kubectl('create', 'secret', 'generic', 'wattmesh', ...files);
    await install();
    await capped();
    assert.match(await inAgent('wattmesh', 'status'), /modelled/);
    assert.equal(await inAgent('readlink', '/proc/self/ns/pid'), fs.readlinkSync('/proc/self/ns/pid'));
  },

  async "the guardian restores when the agent's container is killed"() {
    await killAgentUnderCap();
    await restarted('agent', 1);
  },

  async 'a guardian that was killed is replaced, and the new one restores'() {
    await capped();
    const signal = await signaller('guardian');
    await signal('SIGKILL');
    await restarted('guardian', 1);
    await killAgentUnderCap();
    await restarted('agent', 2);
  },

  async 'deleting the pod restores'() {
    await capped();
    await kubectl('delete', 'daemonset', 'wattmesh', '--cascade=orphan');
    assert(!tree.isRestored());
    await kubectl('delete', 'pod', '-l', 'app.kubernetes.io/name=wattmesh');
    assert(tree.isRestored());
  },

  async 'a ceiling outlasts the DaemonSet'() {
    await install();
    await inAgent('wattmesh', 'ceiling', String(CEILING_WATTS));
    await until('the ceiling', () => tree.limitWatts() <= CEILING_WATTS);
    await kubectl('delete', 'daemonset', 'wattmesh', '--cascade=foreground');
    assert.equal(tree.limitWatts(), CEILING_WATTS);
  },

  async 'uninstalling lifts it, even with the data folder emptied'() {
    fs.rmSync('/var/lib/wattmesh', { recursive: true });
    await kubectl('apply', '-f', 'config/daemonset-uninstall.yaml');
    await rollout('wattmesh-uninstall');
    assert(tree.isRestored());
    assert.deepEqual(fs.readdirSync('/run/wattmesh'), []);
    await kubectl('delete', 'daemonset/wattmesh-uninstall', 'configmap/wattmesh', 'secret/wattmesh');
  },
};

try {
  for (const [name, check] of Object.entries(checks)) {
    await check();
    console.log(`ok: ${name}`);
  }
} catch (error) {
  console.error(await kubectl('describe', 'pods'));
  throw error;
} finally {
  await cluster.close();
}
