// Replicas in this process, on real meshes and real LevelDB.
import { onTestFinished } from 'vitest';
import * as z from 'zod';
import { meshSchema } from '../../node/config/mesh.ts';
import { openReplica } from '../../node/consensus/open-replica.ts';
import { createMesh } from '../../node/mesh/create-mesh.ts';
import { monotonicMs } from '../../node/runtime/clock.ts';
import { freeAddress, secretFile } from '../mesh/support.ts';
import { PATIENCE, recordingLog, scratchDir, until } from '../support/helpers.ts';

export const listMachine = {
  initial: [],
  stateSchema: z.array(z.string()),
  commandSchema: z.string(),
  apply: (list, item) => [...list, item],
};

export const patience = () => AbortSignal.timeout(PATIENCE.timeoutMs);

export async function startAgent({ name, listen, join = [], expect = 1, dataDir = scratchDir() }) {
  listen ??= await freeAddress();
  const config = meshSchema.parse({ listen, join, expect, secretFile: secretFile() });
  const { log, lines } = recordingLog();
  const mesh = await createMesh(config, { name, dataDir, clock: monotonicMs, log });
  const replica = await openReplica({ dataDir, expect, mesh, machine: listMachine, clock: monotonicMs, log });
  let stopped;
  const stop = () => (stopped ??= replica.stop().then(() => mesh.stop()));
  // Without a network first, so that nothing is handed over.
  const kill = () => (stopped ??= mesh.stop().then(() => replica.stop()));
  onTestFinished(kill);
  await mesh.start();
  replica.start();
  const said = (pattern) => lines.some(({ msg }) => pattern.test(msg));
  return { name, settings: { name, listen, join, expect, dataDir }, mesh, replica, stop, kill, said };
}

export async function startCluster(size) {
  const join = [];
  while (join.length < size) join.push(await freeAddress());
  const agents = await Promise.all(
    join.map((listen, i) => startAgent({ name: 'abcdefg'[i], listen, join, expect: size })),
  );
  const leader = await leaderOf(agents);
  return { agents, leader, followers: agents.filter((agent) => agent !== leader) };
}

/** The one of `agents` that all of them name, once it is established. */
export const leaderOf = (agents) =>
  until(() =>
    agents.find(
      ({ name, replica }) =>
        replica.quorumAgeMs() !== null && agents.every((agent) => agent.replica.leadership.leader?.name === name),
    ),
  );

export const roles = ({ replica }) =>
  replica.members
    .map(({ name, role }) => `${name} ${role}`)
    .sort()
    .join(', ');
