import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { JobSources } from '../../agent/job-sources.ts';
import { type Config, jobsOfThisHost } from '../../config/schema.ts';
import { UserError } from '../../model/errors.ts';
import type { WattsOrigin } from '../../model/readings.ts';
import { openGate } from '../../agent/open-gate.ts';
import { monotonicMs as clock } from '../../runtime/clock.ts';
import { createLog, type Log } from '../../runtime/log.ts';
import { checkOutputFile, writeOutputFile } from '../../runtime/output-file.ts';
import { confirm } from '../confirm.ts';
import { curveCsv, formatPoints, mostEfficient, pointsOf } from './findings.ts';
import { type Ending, type SweepStep, sweep } from './sweep.ts';
import { burnWorkload, jobWorkload, type SweepWorkload } from './workloads.ts';

/** Times are in milliseconds, and percentages are shares. */
export interface SweepFlags {
  readonly config: string;
  readonly out: string;
  readonly force?: boolean;
  readonly burn?: boolean;
  readonly step: number;
  readonly until: number;
  readonly settle: number;
  readonly measure: number;
  readonly yes?: boolean;
  readonly json?: boolean;
}

function warning(config: Config, flags: SweepFlags): string {
  const minutes = Math.ceil((flags.settle + flags.measure) / flags.step / 60_000);
  return (
    `This slows everything on ${config.name}, and every job that passes through it, ` +
    `to as little as ${(flags.until * 100).toFixed(0)}% for about ${minutes} min`
  );
}

async function openWorkload(config: Config, { burn }: SweepFlags, log: Log): Promise<SweepWorkload> {
  if (burn) return burnWorkload(clock);
  const sources = new JobSources({ config, clock, log });
  await sources.open().catch(async (error: unknown) => {
    await sources.close();
    throw error;
  });
  return jobWorkload(sources);
}

function present(steps: readonly SweepStep[], ending: Ending, wattsOrigin: WattsOrigin, flags: SweepFlags): void {
  const points = pointsOf(steps);
  const file = ending.kind === 'complete' && points.length > 1 ? flags.out : null;
  const answer = { wattsOrigin, points, best: mostEfficient(points), endedBecause: ending.reason, file };
  if (flags.json) console.log(JSON.stringify(answer, null, 2));
  else if (points.length > 0) console.log(`\n${formatPoints(points, wattsOrigin)}`);
  if (file === null) throw new UserError(`The sweep ended early and wrote no curve: ${ending.reason}.`);

  writeOutputFile(file, curveCsv(points, wattsOrigin));
  if (!flags.json)
    console.log(`It ended because ${ending.reason}.\nThe curve is in ${file}, for wattmesh simulate --cpu.`);
}

/** The work of `wattmesh sweep`. */
export async function runSweep(config: Config, flags: SweepFlags, signal: AbortSignal): Promise<void> {
  checkOutputFile(flags.out, [flags.config]);
  if (!flags.force && fs.existsSync(flags.out)) throw new UserError(`${flags.out} exists`, 'Use --out, or --force');
  if (!flags.burn && jobsOfThisHost(config).length === 0) {
    throw new UserError(`${flags.config} names no job for this host`, 'Add one, or use --burn');
  }
  const log = createLog('warn');
  const gate = await openGate(config.power, { dataDir: config.dataDir, enforce: true, clock, log });
  let workload: SweepWorkload | undefined;
  try {
    const { origin } = gate.info;
    const obstacle = gate.obstacle ?? (origin === 'estimated' ? 'it has no power meter' : null);
    if (gate.standing.boundWatts !== null) {
      throw new UserError(
        'This host cannot be swept under an allowance or a ceiling',
        'Run wattmesh restore --unbound',
      );
    }
    if (obstacle !== null) throw new UserError(`This host cannot be swept: ${obstacle}`, 'Run wattmesh doctor');
    if (!flags.yes) await confirm(warning(config, flags), signal);

    workload = await openWorkload(config, flags, log);
    const { steps, ending } = await sweep(
      {
        stepShare: flags.step,
        leastSpeed: flags.until,
        settleMs: flags.settle,
        measureMs: flags.measure,
        leaseMs: config.control.lease,
        floorWatts: config.power.floorWatts,
      },
      {
        gate,
        workload,
        clock,
        signal,
        pause: () => sleep(config.control.interval, undefined, { signal }).catch(() => undefined),
        onStep: ({ capWatts, watts, throughput }) =>
          console.error(
            `Cap ${capWatts?.toFixed(1) ?? 'none'}: ${watts.toFixed(1)} W ${origin}, ${throughput.toFixed(1)} a second`,
          ),
      },
    );
    present(steps, ending, origin, flags);
  } finally {
    await gate.close();
    await workload?.close();
  }
}
