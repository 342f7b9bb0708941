// CPU pressure: for how long some task of a cgroup waited for a CPU. https://docs.kernel.org/accounting/psi.html
import fs from 'node:fs';
import path from 'node:path';
import type { ProtectConfig } from '../config/protect.ts';
import { messageOf } from '../model/errors.ts';
import type { PressureReading, Pressures } from '../model/readings.ts';

/** Throws, naming the cause, if the cgroup shows no pressure. */
export function readWaitedSeconds(cgroupDir: string): number {
  const file = path.join(cgroupDir, 'cpu.pressure');
  const [, micros] = /^some .*\btotal=(\d+)$/m.exec(fs.readFileSync(file, 'utf8')) ?? [];
  if (micros === undefined) throw new Error(`${file} has no line "some ... total="`);
  return Number(micros) / 1e6;
}

interface PressureLook {
  readonly atMs: number;
  readonly waitedSeconds: number;
}

/** The kernel's own averages lag by ten seconds, so this takes differences of its total. */
export class PressureMeter {
  #looks = new Map<string, PressureLook>();

  /** Called once an interval. Undefined if nothing is protected. */
  read(protect: readonly ProtectConfig[], atMs: number): Pressures | undefined {
    const before = this.#looks;
    this.#looks = new Map();
    const readings: PressureReading[] = [];
    let reason: string | undefined;
    for (const { cgroupDir, maxPressure } of protect) {
      const cgroup = path.basename(cgroupDir);
      try {
        const [start, end] = [before.get(cgroupDir), { atMs, waitedSeconds: readWaitedSeconds(cgroupDir) }];
        this.#looks.set(cgroupDir, end);
        // A unit that restarts gets a new cgroup, whose total starts at zero.
        if (!start || end.waitedSeconds < start.waitedSeconds) reason ??= `${cgroup}: waiting for a second look`;
        else
          readings.push({
            cgroup,
            maxPressure,
            seconds: (atMs - start.atMs) / 1000,
            waitedSeconds: end.waitedSeconds - start.waitedSeconds,
          });
      } catch (error) {
        reason ??= messageOf(error);
      }
    }
    if (reason !== undefined) return { kind: 'unknown', reason };
    return readings.length > 0 ? { kind: 'good', readings } : undefined;
  }
}
