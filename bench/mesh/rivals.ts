// etcd and Serf with their default settings, on loopback.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { waitFor } from '../../node/sim/rig/wait.ts';
import { freePort } from '../../node/sim/rig/ports.ts';
import { freePorts, ServerProcess } from '../servers/server-process.ts';
import { leaderOf, membersOf, pidOf, type System } from './system.ts';

export const isInstalled = (command: string): boolean => spawnSync(command, ['--version']).error === undefined;

function freeAddresses(size: number): Promise<string[]> {
  return Promise.all(membersOf({ size }).map(async () => `127.0.0.1:${await freePort()}`));
}

function launch(
  name: string,
  size: number,
  argsOf: (member: number, dir: string) => string[],
): Omit<System, 'leaderSeenBy'> {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), `wattmesh-${name}-`));
  const start = (member: number): ServerProcess =>
    new ServerProcess(name, argsOf(member, dir), path.join(dir, `${member}.log`));
  const servers = membersOf({ size }).map(start);
  const stopAll = (): Promise<unknown> => Promise.all(servers.map((server) => server.stop()));
  process.once('exit', () => void stopAll());
  return {
    name,
    size,
    pid: (member) => pidOf(servers[member]),
    async restart(member) {
      await servers[member]?.stop();
      servers[member] = start(member);
    },
    async close() {
      await stopAll();
      fs.rmSync(dir, { recursive: true, force: true });
    },
  };
}

async function whenReady(system: System, ready: Promise<unknown>): Promise<System> {
  await ready.catch(async (error: unknown) => {
    await system.close();
    throw error;
  });
  return system;
}

export async function startEtcd(size: number): Promise<System> {
  const urls = async (): Promise<string[]> => (await freeAddresses(size)).map((address) => `http://${address}`);
  const [peers, clients] = [await urls(), await urls()];
  const ids: (string | undefined)[] = [];
  const system: System = {
    ...launch('etcd', size, (member, dir) => [
      `--name=m${member}`,
      `--data-dir=${path.join(dir, String(member))}`,
      `--initial-cluster=${peers.map((url, i) => `m${i}=${url}`).join()}`,
      ...['listen', 'initial-advertise'].map((kind) => `--${kind}-peer-urls=${peers[member] ?? ''}`),
      ...['listen', 'advertise'].map((kind) => `--${kind}-client-urls=${clients[member] ?? ''}`),
    ]),
    async leaderSeenBy(member) {
      const request = { method: 'POST', body: '{}', signal: AbortSignal.timeout(2000) };
      const status = (await fetch(`${clients[member] ?? ''}/v3/maintenance/status`, request)
        .then((response) => response.json())
        .catch(() => ({}))) as { header?: { member_id: string }; leader?: string };
      ids[member] ??= status.header?.member_id;
      return status.leader !== undefined && ids.includes(status.leader) ? ids.indexOf(status.leader) : null;
    },
  };
  return whenReady(system, leaderOf(system));
}

/** Serf only tracks who is alive: it has no leader. */
export async function startSerf(size: number): Promise<System> {
  // It gossips over UDP too, and `freePort` holds the UDP port.
  const [binds, rpcs] = [(await freePorts(size)).map((port) => `127.0.0.1:${port}`), await freeAddresses(size)];
  const system: System = {
    ...launch('serf', size, (member) => [
      'agent',
      `-node=m${member}`,
      `-bind=${binds[member] ?? ''}`,
      `-rpc-addr=${rpcs[member] ?? ''}`,
      ...(member === 0 ? [] : [`-retry-join=${binds[0] ?? ''}`, '-retry-interval=1s']),
    ]),
    leaderSeenBy: () => Promise.resolve(null),
  };
  const alive = (): number =>
    spawnSync('serf', ['members', `-rpc-addr=${rpcs[0] ?? ''}`], { encoding: 'utf8' }).stdout.split('alive').length - 1;
  return whenReady(
    system,
    waitFor('Serf to form', () => alive() === size, { everyMs: 500, timeoutMs: 120_000 }),
  );
}
