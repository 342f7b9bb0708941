import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentProcess } from './agent-process.ts';

export interface Patience {
  readonly timeoutMs?: number;
  readonly everyMs?: number;
  readonly signal?: AbortSignal;
}

/** The first truthy value of `condition`. `what` completes "timed out waiting for". */
export async function waitFor<T>(
  what: string,
  condition: () => T | Promise<T>,
  { timeoutMs = 30_000, everyMs = 50, signal }: Patience = {},
): Promise<NonNullable<T>> {
  const deadlineMs = performance.now() + timeoutMs;
  for (;;) {
    const value = await condition();
    if (value) return value;
    if (performance.now() > deadlineMs) throw new Error(`timed out after ${timeoutMs / 1000} s waiting for ${what}`);
    await sleep(everyMs, undefined, { signal });
  }
}

/** The one of `agents` that all of them name as their leader, or null. */
export async function agreedLeader(agents: readonly AgentProcess[]): Promise<AgentProcess | null> {
  const leaders = new Set(await Promise.all(agents.map(async (agent) => (await agent.status())?.leader)));
  return leaders.size === 1 ? (agents.find((agent) => leaders.has(agent.name)) ?? null) : null;
}
