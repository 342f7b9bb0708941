// The steps in which a process that holds a cap dies or freezes, and only its guardian can restore the limits.
import { fork } from 'node:child_process';
import type { RestoreConfig } from '../../config/load.ts';
import { packageFile } from '../../runtime/package-file.ts';
import { restoreLimits } from '../restore-limits.ts';
import { type SelftestBench, SHOW_MS, within } from './bench.ts';
import { failed, passed, type StepFinding } from './result.ts';

/** Node has to start on a host whose every core is busy. */
const START_MS = 180_000;

export interface HolderOrder {
  readonly config: RestoreConfig;
  readonly capWatts: number;
  readonly leaseMs: number;
  /** How long it stands still after the next message. */
  readonly freezeMs: number;
}

export type HolderReport = { readonly kind: 'capped' } | { readonly kind: 'failed'; readonly reason: string };

type GuardianTrial = Omit<HolderOrder, 'freezeMs'>;

/** Afterwards the holder has ended, and whatever the guardian missed is restored from the journal. */
export async function tryGuardian(
  fate: 'killed' | 'frozen',
  trial: GuardianTrial,
  bench: SelftestBench,
): Promise<StepFinding> {
  const { clock, signal } = bench;
  const patienceMs = trial.leaseMs + SHOW_MS;
  const holder = fork(packageFile('dist/selftest-holder.js'), { stdio: ['ignore', 'ignore', 'inherit', 'ipc'] });
  const heard: HolderReport[] = [];
  holder.on('message', (report: HolderReport) => heard.push(report));
  holder.on('error', ({ message }) => heard.push({ kind: 'failed', reason: message }));
  const ended = (): boolean => holder.pid === undefined || holder.exitCode !== null || holder.signalCode !== null;
  const restored = (): boolean => bench.changes().length === 0;
  try {
    holder.send({ ...trial, freezeMs: 2 * patienceMs } satisfies HolderOrder);
    await within(START_MS, bench, () => heard.length > 0 || ended() || signal.aborted);
    const [report] = heard;
    if (report?.kind !== 'capped') return failed(`no cap was set: ${report?.reason ?? 'the process did not start'}`);
    if (!(await within(SHOW_MS, bench, () => !restored()))) return failed('the cap changed no file');

    const fromMs = clock();
    if (fate === 'killed') holder.kill('SIGKILL');
    else holder.send('freeze');
    const inTime = await within(patienceMs, bench, () => restored() || signal.aborted);
    const after = `${((clock() - fromMs) / 1000).toFixed(1)} s, with a lease of ${trial.leaseMs / 1000} s`;
    if (fate === 'frozen' && ended()) return failed('the process ended instead of standing still');
    if (inTime) return passed(`the guardian restored every file after ${after}`);
    return { ...failed(`the guardian had not restored every file after ${after}`), changes: bench.changes() };
  } finally {
    holder.kill('SIGKILL');
    await within(START_MS, bench, ended);
    await restoreLimits(trial.config, {});
  }
}
