// All that the gate reaches outside itself. Failures are thrown as system errors, whose codes mean something.
import type { CpuCurve } from '../model/cpu-curve.ts';
import type { Clock } from '../runtime/clock.ts';
import type { Log } from '../runtime/log.ts';
import type { Discovery } from './driver.ts';
import type { JournalEntry } from './journal-format.ts';

/** The kernel's files. */
export interface Sysfs {
  /** The first line. */
  read(file: string): string;
  readAll(file: string): string;
  write(file: string, text: string): void;
  /** Returns once the kernel has had time to apply the frequency limits that were written. It blocks. */
  awaitRequests(): void;
  /** Sorted names; none if the folder is missing. */
  list(dir: string): string[];
  /** The code of the error that permissions or a read-only mount would give a write, or null. */
  denial(file: string): string | null;
  /** False for a tree of ordinary files. */
  isReal(root: string): boolean;
  /** For where no file lists them. */
  cpus(): number;
}

/** The gate's own files. */
export interface Disk {
  /** Null if it is missing. */
  read(file: string): string | null;
  exists(file: string): boolean;
  /** In place and not synced. A longer text's tail stays. */
  overwrite(file: string, text: string): void;
  /** Returns once it is on the disk. A crash leaves the old text or the new one. */
  replace(file: string, text: string): void;
  remove(file: string): void;
  rename(from: string, to: string): void;
}

/** Once its lease or the agent has ended, it writes each entry's `original` where `guardianRestores` says so. */
export interface GuardianPort {
  readonly running: boolean;
  /** May be called again. Rejects with a `SettingError` if it does not come up. */
  start(): Promise<void>;
  /** Replaces what it would restore. */
  watch(entries: readonly JournalEntry[]): void;
  renew(untilMs: number): void;
  /** It restores whatever it still watches, and ends. */
  close(): Promise<void>;
}

export interface HardwarePorts {
  readonly files: Sysfs;
  readonly findRapl: (files: Sysfs, sysRoot: string) => Discovery;
  readonly readCurve: (file: string) => CpuCurve | null;
}

export interface Ports extends HardwarePorts {
  readonly disk: Disk;
  readonly guardian: GuardianPort;
  readonly clock: Clock;
  readonly log: Log;
}
