// The test's own view of the limits. It does not ask the drivers, so that it also sees what a write does to other files.
import path from 'node:path';
import type { PowerConfig } from '../../config/power.ts';
import { codeOf } from '../../model/errors.ts';
import type { Sysfs } from '../../power/ports.ts';

/** What each file holds, by a name that says nothing about the host. */
export type LimitFiles = Readonly<Record<string, string>>;

export interface LimitChange {
  readonly file: string;
  /** Null where the file does not exist. */
  readonly found: string | null;
  readonly now: string | null;
}

/** A folder under sysfs, then a pattern for each level below it. */
const PLACES: readonly (readonly [string, ...RegExp[]])[] = [
  ['class/powercap', /./, /^(enabled|constraint_\d+_(power_limit_uw|time_window_us))$/],
  ['class/hwmon', /./, /^power\d+_(cap|average_interval)$/],
  ['devices/system/cpu/cpufreq', /^policy/, /^(scaling_(max_freq|min_freq|governor)|energy_performance_preference)$/],
  ['devices/system/cpu/cpufreq', /^boost$/],
  ['devices/system/cpu/intel_pstate', /^(max_perf_pct|min_perf_pct|no_turbo)$/],
];
const QUOTA_FILE = /^cpu\.(max(\.burst)?|cfs_(quota|period|burst)_us)$/;

function matching(files: Sysfs, dir: string, [pattern, ...deeper]: readonly RegExp[]): string[] {
  if (!pattern) return [dir];
  return files.list(dir).flatMap((name) => (pattern.test(name) ? matching(files, path.join(dir, name), deeper) : []));
}

function contentOf(files: Sysfs, file: string): string {
  try {
    return files.read(file);
  } catch (error) {
    return `unreadable (${codeOf(error) ?? 'EIO'})`;
  }
}

export function readLimitFiles(files: Sysfs, { sysRoot, cgroupDir }: PowerConfig): LimitFiles {
  const kernel = PLACES.flatMap(([dir, ...patterns]) => matching(files, path.join(sysRoot, dir), patterns));
  const quotas = cgroupDir === undefined ? [] : matching(files, cgroupDir, [QUOTA_FILE]);
  return Object.fromEntries([
    ...kernel.map((file) => [path.relative(sysRoot, file), contentOf(files, file)] as const),
    ...quotas.map((file) => [`cgroup/${path.basename(file)}`, contentOf(files, file)] as const),
  ]);
}

export function changesBetween(found: LimitFiles, now: LimitFiles): LimitChange[] {
  return Object.keys({ ...found, ...now })
    .filter((file) => found[file] !== now[file])
    .map((file) => ({ file, found: found[file] ?? null, now: now[file] ?? null }));
}
