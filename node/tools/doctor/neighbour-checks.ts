// A cap slows all work on a host. These checks say which of it is protected, and which heavy work is not.
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ProtectConfig } from '../../config/protect.ts';
import { type Config, jobsOfThisHost, protectedOfThisHost } from '../../config/schema.ts';
import { readWaitedSeconds } from '../../metrics/pressure.ts';
import { messageOf } from '../../model/errors.ts';
import type { Sysfs } from '../../power/ports.ts';
import { readText } from '../../power/sysfs.ts';
import { monotonicMs } from '../../runtime/clock.ts';
import { type Check, fine, flaw } from './check.ts';

const WATCH_MS = 1000;
const HEAVY_CORES = 0.5;
const MOST_NAMED = 5;

/** The units of systemd, and whatever else hangs from the root. A slice only groups them. */
function unitsUnder(files: Sysfs, dir: string): string[] {
  return files.list(dir).flatMap((name) => {
    const child = path.join(dir, name);
    if (readText(files, `${child}/cpu.stat`) === null) return [];
    return name.endsWith('.slice') && !name.includes('-pod') ? unitsUnder(files, child) : [child];
  });
}

function usedSeconds(files: Sysfs, dir: string): number {
  return Number(/^usage_usec (\d+)$/m.exec(readText(files, `${dir}/cpu.stat`) ?? '')?.[1]) / 1e6;
}

/** `watched` ends when the time of watching has passed, and gives its length in seconds. */
async function checkProtected({ cgroupDir, maxPressure }: ProtectConfig, watched: Promise<number>): Promise<Check> {
  try {
    const startSeconds = readWaitedSeconds(cgroupDir);
    const seconds = await watched;
    const pressure = (readWaitedSeconds(cgroupDir) - startSeconds) / seconds;
    const cause = `${cgroupDir} waits for a CPU ${(pressure * 100).toFixed(1)}% of the time, and may ${maxPressure * 100}%`;
    if (pressure <= maxPressure) return fine('protect', cause);
    return flaw('protect', 'warning', {
      cause,
      remedy: 'No cap is set while that lasts. Give it more CPU, or raise maxPressure',
    });
  } catch (error) {
    const remedy =
      'Name a folder of cgroup v2 that exists, and list its `hosts`. Some kernels need psi=1 to show pressure';
    return flaw('protect', 'error', { cause: `No cap is set while pressure is unknown: ${messageOf(error)}`, remedy });
  }
}

async function checkUnprotected(
  config: Config,
  files: Sysfs,
  units: readonly string[],
  watched: Promise<number>,
): Promise<Check[]> {
  const starts = units.map((dir) => usedSeconds(files, dir));
  const seconds = await watched;
  const heavy = units
    .map((dir, index) => ({ dir, cores: (usedSeconds(files, dir) - (starts[index] ?? NaN)) / seconds }))
    .filter(({ cores }) => cores >= HEAVY_CORES)
    .sort((a, b) => b.cores - a.cores);
  if (heavy.length === 0) return [];
  const named = heavy.slice(0, MOST_NAMED).map(({ dir, cores }) => `${dir} (${cores.toFixed(1)} cores)`);
  const list = named.join(', ') + (heavy.length > MOST_NAMED ? ` and ${heavy.length - MOST_NAMED} more` : '');
  // Nothing says which cgroup a job runs in.
  const jobs = jobsOfThisHost(config).length;
  if (heavy.length <= jobs) return [fine('protect', `Heavy work, taken to be that of the jobs: ${list}`)];
  const remedy = `Add each${jobs > 0 ? ' that is not a job' : ''} to \`protect\` as a cgroupDir`;
  return [flaw('protect', 'warning', { cause: `A cap would slow heavy work that nothing protects: ${list}`, remedy })];
}

export async function checkNeighbours(config: Config, files: Sysfs): Promise<Check[]> {
  const protect = protectedOfThisHost(config);
  const within = (dir: string, parent: string): boolean => `${dir}/`.startsWith(path.join(parent, '/'));
  // On a host with both versions of cgroups, the second is mounted a level down.
  const root = [`${config.power.sysRoot}/fs/cgroup`, `${config.power.sysRoot}/fs/cgroup/unified`].find(
    (dir) => readText(files, `${dir}/cgroup.controllers`) !== null,
  );
  const own = /^0::(.*)$/m.exec(readText(files, `${config.power.procRoot}/self/cgroup`) ?? '')?.[1];
  const units = (root === undefined ? [] : unitsUnder(files, root)).filter(
    (dir) =>
      !protect.some(({ cgroupDir }) => within(dir, cgroupDir) || within(cgroupDir, dir)) &&
      dir !== `${root ?? ''}${own ?? ''}`,
  );
  if (protect.length + units.length === 0) return [];
  const startMs = monotonicMs();
  const watched = sleep(WATCH_MS).then(() => (monotonicMs() - startMs) / 1000);
  const checks = [
    ...protect.map((each) => checkProtected(each, watched)),
    checkUnprotected(config, files, units, watched),
  ];
  return (await Promise.all(checks)).flat();
}
