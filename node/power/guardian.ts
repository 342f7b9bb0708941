import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import type { Readable, Writable } from 'node:stream';
import type { Clock } from '../runtime/clock.ts';
import type { Log } from '../runtime/log.ts';
import { GUARDIAN_SCRIPT } from './guardian-script.ts';
import type { JournalEntry } from './journal-format.ts';

/** Debian's /bin/sh cannot read with a time-out; bash and BusyBox can. */
const SHELLS = ['/bin/bash', '/usr/bin/bash', '/run/current-system/sw/bin/bash', '/bin/ash', '/bin/sh'];
const START_MS = 10_000;
const RETRY_MS = 1000;
const STALL_MS = 5000;
const STOP_MS = 2000;

type Shell = ChildProcessByStdio<Writable, Readable, null>;

export const NO_GUARDIAN = {
  cause: 'The guardian, which restores the limits if the agent dies, did not start',
  remedy: 'Install bash or BusyBox, without which no cap is set',
};

function findShell(): string {
  return SHELLS.find((file) => fs.existsSync(file)) ?? '/bin/sh';
}

/** A spawn that failed leaves a handle with no process, which must not be signalled. */
function kill(child: Shell | null | undefined): void {
  if (child?.pid !== undefined) child.kill('SIGKILL');
}

/** Keeps a process beside the agent that restores the limits if the agent dies or stands still. */
export class Guardian {
  readonly #shell: string;
  readonly #clock: Clock;
  readonly #log: Log;
  #child: Shell | null = null;
  #retry: NodeJS.Timeout | undefined;
  #closed = false;
  #failing = false;
  #fullSinceMs: number | null = null;
  #list = '=\n';
  #untilMs = 0;

  constructor(clock: Clock, log: Log, shell = findShell()) {
    this.#shell = shell;
    this.#clock = clock;
    this.#log = log;
  }

  get running(): boolean {
    return this.#child !== null && !this.#failing;
  }

  get pid(): number | undefined {
    return this.#child?.pid;
  }

  /** Resolves with whether it came up. If not, it is tried again until `close`. */
  async start(): Promise<boolean> {
    let ready = false;
    let child: Shell | undefined;
    try {
      // With a socket for its input, bash takes itself for a remote shell and would read ~/.bashrc.
      const flags = this.#shell.endsWith('bash') ? ['--norc'] : [];
      // A session of its own keeps it clear of signals to the agent's process group.
      child = spawn(this.#shell, [...flags, '-c', GUARDIAN_SCRIPT, 'wattmesh-guardian'], {
        stdio: ['pipe', 'pipe', 'ignore'],
        detached: true,
        cwd: '/',
        env: {},
      });
      const ended = new Promise((resolve) => child?.once('exit', resolve).on('error', resolve));
      child.stdin.on('error', () => undefined);
      this.#child = child;
      this.#send(`\n${this.#briefing()}`);
      const greeted = once(child.stdout, 'data', { signal: AbortSignal.timeout(START_MS) });
      ready = await Promise.race([greeted.then(() => true), ended.then(() => false)]);
      if (ready) void ended.then(() => this.#replace());
    } catch {
      kill(child);
    }
    this.#failing = !ready;
    if (!ready) this.#child = null;
    if (!ready && !this.#closed) this.#retry = setTimeout(() => void this.start(), RETRY_MS).unref();
    return ready;
  }

  /** Replaces what it would restore. */
  watch(entries: readonly JournalEntry[]): void {
    const lines = entries.map(({ least, most, original, file }) => `+${least}|${most}|${original}|${file}\n`);
    const list = `${lines.join('')}=\n`;
    if (list === this.#list) return;
    this.#list = list;
    this.#send(this.#briefing());
  }

  renew(untilMs: number): void {
    this.#untilMs = untilMs;
    // A pipe that stays full is no longer being read. The successor is told everything.
    this.#fullSinceMs = this.#child?.stdin.writableLength ? (this.#fullSinceMs ?? this.#clock()) : null;
    if (this.#clock() - (this.#fullSinceMs ?? Infinity) > STALL_MS) kill(this.#child);
    else this.#send(this.#lease());
  }

  /** It restores whatever it still watches, and ends. */
  async close(): Promise<void> {
    this.#closed = true;
    clearTimeout(this.#retry);
    const child = this.#child;
    if (!child) return;
    child.stdin.end();
    await once(child, 'exit', { signal: AbortSignal.timeout(STOP_MS) }).catch(() => kill(child));
  }

  #replace(): void {
    this.#child = this.#fullSinceMs = null;
    if (this.#closed) return;
    this.#log.warn('The guardian ended; starting another');
    void this.start();
  }

  /** The first line gives it time to read the list, which a lease that is about to end might cut in two. */
  #briefing(): string {
    return `5.000\n${this.#list}${this.#lease()}`;
  }

  #lease(): string {
    return `${(Math.max(1, this.#untilMs - this.#clock()) / 1000).toFixed(3)}\n`;
  }

  #send(text: string): void {
    this.#child?.stdin.write(text);
  }
}
