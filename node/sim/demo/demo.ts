import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../model/errors.ts';
import type { StrategyName } from '../../model/strategy-names.ts';
import { Cluster } from '../rig/cluster.ts';
import { waitFor } from '../rig/wait.ts';
import { describeAgents, frameOf } from './frame.ts';
import { openScreen, type Screen } from './screen.ts';
import { describeSummary, DemoAccount } from './tally.ts';
import { Watch } from './watch.ts';

export interface DemoOptions {
  readonly stay?: boolean;
  readonly chaos?: boolean;
  readonly json?: boolean;
  /** In milliseconds. */
  readonly duration: number;
  readonly hosts: number;
  readonly strategy: StrategyName;
}

const MAX_DELAY_SECONDS = 2;
const FRAME_MS = 500;
const DAY_SECONDS = 60;
/** A killed agent stays down long enough to be seen, and longer than the lease. */
const RESTART_MS = 8000;
const CHAOS = { firstKillMs: 6000, restartMs: 500, calmMs: 3000 };
/** The published strategies wait 2 minutes after each step of 1 W, which would show nothing here. */
const QUICK_SEARCH = { stepWatts: 4, wait: '1500ms' };

/** For `--stay`: far more often than on a real cluster, so that a report has its first estimate in two minutes. */
const QUICK_VERIFICATION = { share: 0.2, window: '3s' };

/** A day in a minute, between 35% and 75% of what the slowest host sustains. */
function rateAt(seconds: number): number {
  return (550 + 200 * Math.sin((2 * Math.PI * seconds) / DAY_SECONDS)) * (1 + 0.01 * Math.sin(seconds * 2.3));
}

async function killLeaders(watch: Watch, { chaos, duration }: DemoOptions, signal: AbortSignal): Promise<void> {
  await sleep(Math.min(duration / 2, chaos ? CHAOS.firstKillMs : Infinity), undefined, { signal });
  await watch.killLeader(signal);
  while (chaos) {
    await sleep(CHAOS.calmMs, undefined, { signal });
    await watch.killLeader(signal);
  }
}

/** Runs a cluster that has started. Returns whether it got to the summary before `signal` aborted. */
async function perform(cluster: Cluster, options: DemoOptions, screen: Screen, signal: AbortSignal): Promise<boolean> {
  const tally = new DemoAccount(cluster, MAX_DELAY_SECONDS);
  const watch = new Watch(cluster, (event) => screen.print(`${tally.seconds.toFixed(0).padStart(3)} s  ${event}`));
  const showWhile = async (goOn: () => boolean): Promise<void> => {
    while (!signal.aborted && goOn()) {
      await Promise.all([watch.poll().then(() => screen.show(frameOf(cluster, watch, tally))), sleep(FRAME_MS)]);
    }
  };

  const [killing, tending] = [new AbortController(), new AbortController()];
  const restartMs = options.chaos ? CHAOS.restartMs : RESTART_MS;
  const background = Promise.allSettled([
    killLeaders(watch, options, killing.signal),
    ...cluster.agents.map((agent) => watch.tend(agent, restartMs, tending.signal)),
  ]);
  try {
    await showWhile(() => tally.seconds * 1000 < options.duration);
    killing.abort();
    await showWhile(() => watch.failingOver);
    const finished = !signal.aborted;

    const summary = tally.summary(watch.failovers);
    screen.keep();
    if (options.json) console.log(JSON.stringify(summary, null, 2));
    else screen.print(`\n${describeSummary(summary)}`);

    if (options.stay && finished) {
      screen.print(`\nStill running; Ctrl-C stops everything.\n\n${describeAgents(cluster)}\n`);
      await showWhile(() => true);
      screen.keep();
    }
    return finished;
  } finally {
    killing.abort();
    tending.abort();
    await background;
  }
}

async function stopAgents(cluster: Cluster, screen: Screen): Promise<void> {
  await Promise.all(cluster.agents.map((agent) => agent.stop()));
  // An agent that was killed a moment ago leaves the work to its guardian.
  await waitFor('the original limits', () => cluster.hosts.every(({ tree }) => tree.isRestored()), {
    timeoutMs: RESTART_MS,
  }).catch(() => {
    throw new UserError('A modelled host was left capped', 'Please report this as a bug');
  });
  screen.print(`\nAll agents have stopped, and all ${cluster.hosts.length} hosts have their original limits back.`);
}

/** Returns whether it ran for its whole duration. However it ends, it leaves no process and no file. */
export async function runDemo(options: DemoOptions, signal: AbortSignal): Promise<boolean> {
  const { hosts, strategy, duration, chaos } = options;
  const screen = openScreen(options.json ? process.stderr : process.stdout);
  screen.print(
    `Starting ${hosts} real agents on loopback. Their hosts, and so all watts, are modelled.\n` +
      `The load rises and falls for ${duration / 1000} s; ` +
      (chaos ? 'one leader after another is killed.\n' : 'halfway, the leader is killed.\n'),
  );
  const control = { strategy, search: QUICK_SEARCH };
  const verification = options.stay ? QUICK_VERIFICATION : undefined;
  if (verification)
    screen.print('Verification is on: caps are lifted for a fifth of the time, to measure the saving.\n');
  const cluster = await Cluster.create({
    hosts,
    rate: rateAt,
    maxDelaySeconds: MAX_DELAY_SECONDS,
    control,
    verification,
  });
  try {
    await cluster.start({ timeoutMs: 120_000, signal });
    if (options.stay) screen.print(`${describeAgents(cluster)}\n`);
    const finished = await perform(cluster, options, screen, signal);
    await stopAgents(cluster, screen);
    return finished;
  } catch (error) {
    if (signal.aborted && error instanceof Error && error.name === 'AbortError') return false;
    throw error;
  } finally {
    await cluster.close();
  }
}
