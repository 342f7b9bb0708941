// Watches a job ten times a second, and sets the truth beside what its agents show once a second.
import { setTimeout as sleep } from 'node:timers/promises';
import { mean, round } from '../../../node/model/numbers.ts';
import type { AgentProcess } from '../../../node/sim/rig/agent-process.ts';
import { CORES_PER_HOST } from '../site.ts';
import { shownBy, type Shown } from './agent.ts';
import type { SourceName } from './cases.ts';
import { trueDelaySeconds } from './judge.ts';
import type { SqlJob } from './testbed.ts';

const LOOKS_PER_SECOND = 10;

/** The state at the end of one second. */
export interface Sample {
  readonly second: number;
  /** By the wall clock, as in the agents' logs. */
  readonly time: string;
  /** Rows, of those that were offered since the start of the case. */
  readonly offered: number;
  readonly processed: number;
  readonly trueDelaySeconds: number;
  readonly partitionDelaySeconds: readonly number[];
  /** Over the looks of this second. */
  readonly worstDelaySeconds: number;
  readonly onTimeShare: number;
  /** The lowest of this second. Null if the original limits were in force throughout. */
  readonly capWatts: number | null;
  /** Modelled, as is what the same CPU time would have drawn with no cap. */
  readonly watts: number;
  readonly uncappedWatts: number;
  /** The share of the uncapped host's CPU time that was used. */
  readonly load: number;
  readonly shown: Partial<Record<SourceName, Shown>>;
}

/** Gives a function that watches the next second. */
export function watcher(
  job: SqlJob,
  agents: ReadonlyMap<SourceName, AgentProcess>,
  maxDelaySeconds: number,
  signal: AbortSignal,
): () => Promise<Sample> {
  const { bridge } = job;
  const [startMs, first] = [performance.now(), job.truth()];
  let last = { second: 0, atMs: startMs, ...bridge.totals };

  return async () => {
    const [delays, caps]: [number[], number[]] = [[], []];
    for (let look = 1; look <= LOOKS_PER_SECOND; look++) {
      const dueMs = startMs + 1000 * (last.second + look / LOOKS_PER_SECOND);
      await sleep(Math.max(0, dueMs - performance.now()), undefined, { signal });
      delays.push(trueDelaySeconds(job.truth()));
      if (!bridge.tree.isRestored()) caps.push(bridge.tree.limitWatts());
    }
    const answers = await Promise.all([...agents].map(async ([name, agent]) => [name, await shownBy(agent)] as const));
    const [earlier, truth] = [last, job.truth()];
    last = { second: last.second + 1, atMs: performance.now(), ...bridge.totals };
    const perSecond = (key: keyof typeof bridge.totals): number =>
      (1000 * (last[key] - earlier[key])) / (last.atMs - earlier.atMs);
    return {
      second: last.second,
      time: new Date().toISOString(),
      offered: truth.offered - first.offered,
      processed: truth.processed - first.offered,
      trueDelaySeconds: round(trueDelaySeconds(truth), 3),
      partitionDelaySeconds: truth.partitionDelaySeconds.map((seconds) => round(seconds, 3)),
      worstDelaySeconds: round(Math.max(...delays), 3),
      onTimeShare: mean(delays.map((seconds) => Number(seconds <= maxDelaySeconds))),
      capWatts: caps.length > 0 ? Math.min(...caps) : null,
      watts: round(perSecond('joules'), 2),
      uncappedWatts: round(perSecond('uncappedJoules'), 2),
      load: round(perSecond('cpuSeconds') / CORES_PER_HOST, 3),
      shown: Object.fromEntries(answers),
    };
  };
}
