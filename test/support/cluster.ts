import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { onTestFinished } from 'vitest';
import { programFile } from '../../node/sim/rig/agent-process.ts';
import { Cluster } from '../../node/sim/rig/cluster.ts';

/** Starts the built program. `ended` resolves with the same object once its output is complete. */
export function launch(args, env = {}) {
  const child = spawn(process.execPath, [programFile(), ...args], { env: { ...process.env, ...env } });
  const run = { child, stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => (run[name] += text));
  onTestFinished(() => void child.kill('SIGKILL'));
  run.ended = once(child, 'close').then(([code]) => Object.assign(run, { code }));
  return run;
}

export const wattmesh = (...args) => launch(args).ended;

/** A cluster that goes away with the test. No agent runs yet. */
export async function rig(options) {
  const cluster = await Cluster.create(options);
  onTestFinished(() => cluster.close(), 30_000);
  for (const agent of cluster.agents) agent.writeConfig();
  return cluster;
}

export const STACK_TRACE = /^\s+at /m;
