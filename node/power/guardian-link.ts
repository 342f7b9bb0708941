// The two ways to a guardian: a child of the agent, or one that runs elsewhere and listens on two named pipes.
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import type { Readable, Writable } from 'node:stream';
import type { Diagnosis } from './driver.ts';
import { GUARDIAN_SCRIPT } from './guardian-script.ts';

/** Debian's /bin/sh cannot read with a time-out; bash and BusyBox can. */
const SHELLS = ['/bin/bash', '/usr/bin/bash', '/run/current-system/sw/bin/bash', '/bin/ash', '/bin/sh'];

export interface GuardianLink {
  readonly pid: number | undefined;
  readonly orders: Writable;
  readonly replies: Readable;
  readonly ended: Promise<unknown>;
  /** For a guardian that no longer listens. */
  abandon(): void;
}

export function spawnGuardian(shell = SHELLS.find((file) => fs.existsSync(file)) ?? '/bin/sh'): GuardianLink {
  // With a socket for its input, bash takes itself for a remote shell and would read ~/.bashrc.
  const flags = shell.endsWith('bash') ? ['--norc'] : [];
  // A session of its own keeps it clear of signals to the agent's process group.
  const child = spawn(shell, [...flags, '-c', GUARDIAN_SCRIPT, 'wattmesh-guardian'], {
    stdio: ['pipe', 'pipe', 'ignore'],
    detached: true,
    cwd: '/',
    env: {},
  });
  return {
    pid: child.pid,
    orders: child.stdin,
    replies: child.stdout,
    ended: new Promise((resolve) => child.once('exit', resolve).on('error', resolve)),
    abandon() {
      // A spawn that failed leaves a handle with no process, which must not be signalled.
      if (child.pid !== undefined) child.kill('SIGKILL');
    },
  };
}

export function hasGuardianPipes(dir: string): boolean {
  return ['orders', 'replies'].every((name) => fs.statSync(path.join(dir, name), { throwIfNoEntry: false })?.isFIFO());
}

/** Throws unless a guardian is waiting at the pipes. */
export function reachGuardian(dir: string): GuardianLink {
  if (!hasGuardianPipes(dir)) throw new Error(`${dir} has no guardian's pipes`);
  const { O_RDONLY, O_WRONLY, O_NONBLOCK } = fs.constants;
  const open = (name: string, access: number): net.Socket => {
    const fd = fs.openSync(path.join(dir, name), access | O_NONBLOCK);
    return new net.Socket({ fd, readable: access === O_RDONLY, writable: access === O_WRONLY });
  };
  const replies = open('replies', O_RDONLY).on('error', () => undefined);
  try {
    const orders = open('orders', O_WRONLY);
    const ended = new Promise((resolve) => replies.once('close', resolve)).then(() => orders.destroy());
    return { pid: undefined, orders, replies, ended, abandon: () => void replies.destroy() };
  } catch (error) {
    replies.destroy();
    throw error;
  }
}

/** `dir` is `power.guardianDir`. */
export function noGuardian(dir: string | undefined): Diagnosis {
  const guardian = 'The guardian, which restores the limits if the agent dies,';
  return dir === undefined
    ? { cause: `${guardian} did not start`, remedy: 'Install bash or BusyBox, without which no cap is set' }
    : { cause: `${guardian} does not answer in ${dir}`, remedy: `Run \`wattmesh-guardian ${dir}\` first` };
}
