// What Raft replicates for the controller. These schemas are a stored format: add to them, and change nothing.
import * as z from 'zod';
import type { StateMachine } from '../consensus/replica.ts';
import { intentSchema, type Intent } from '../model/intent.ts';
import { nameSchema } from '../model/sample.ts';
import { allotSchema, NO_BUDGET, setBudgetSchema, tableSchema, withAllotment, withLiveBudget } from './budget/table.ts';
import { cacheEntrySchema, withEntry } from './cache.ts';
import { elasticStateSchema, elasticStepSchema, withStep } from './elastic/state.ts';

const stateSchema = z.object({
  paused: z.boolean(),
  cache: z.array(cacheEntrySchema),
  budget: tableSchema,
  /** Set while running, they outrank the file. */
  intents: z.array(z.object({ job: nameSchema, intent: intentSchema })),
  elastic: elasticStateSchema.optional(),
  /** Paused by name, whatever `paused` says. Left out while there are none, so that an older agent can read it all. */
  pausedHosts: z.array(nameSchema).optional(),
});
export type SharedState = z.infer<typeof stateSchema>;

const commandSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('pause'), paused: z.boolean() }),
  z.object({ type: z.literal('pause-host'), host: nameSchema, paused: z.boolean() }),
  z.object({ type: z.literal('learn'), entry: cacheEntrySchema }),
  z.object({ type: z.literal('forget'), host: nameSchema }),
  z.object({ type: z.literal('intent'), job: nameSchema, intent: intentSchema.nullable() }),
  setBudgetSchema,
  allotSchema,
  elasticStepSchema,
]);
export type SharedCommand = z.infer<typeof commandSchema>;

function withHostPause({ pausedHosts = [], ...rest }: SharedState, host: string, paused: boolean): SharedState {
  const hosts = [...pausedHosts.filter((each) => each !== host), ...(paused ? [host] : [])].sort();
  return hosts.length > 0 ? { ...rest, pausedHosts: hosts } : rest;
}

export const sharedStateMachine: StateMachine<SharedState, SharedCommand> = {
  initial: { paused: false, cache: [], budget: NO_BUDGET, intents: [] },
  stateSchema,
  commandSchema,
  apply(state, command) {
    switch (command.type) {
      case 'pause':
        return { ...state, paused: command.paused };
      case 'pause-host':
        return withHostPause(state, command.host, command.paused);
      case 'learn':
        return { ...state, cache: withEntry(state.cache, command.entry) };
      case 'intent': {
        const { job, intent } = command;
        const others = state.intents.filter((each) => each.job !== job);
        return { ...state, intents: intent ? [...others, { job, intent }] : others };
      }
      case 'budget':
        return { ...state, budget: withLiveBudget(state.budget, command.live) };
      case 'allot':
        return { ...state, budget: withAllotment(state.budget, command) };
      case 'elastic':
        return { ...state, elastic: withStep(state.elastic, command) };
      case 'forget':
        return { ...state, cache: state.cache.filter(({ host }) => host !== command.host) };
    }
  },
};

export function isHostPaused({ pausedHosts }: Pick<SharedState, 'pausedHosts'>, host: string): boolean {
  return pausedHosts?.includes(host) ?? false;
}

/** By name, or with the whole cluster. */
export function isPaused(state: SharedState, host: string): boolean {
  return state.paused || isHostPaused(state, host);
}

export function liveIntentOf({ intents }: Pick<SharedState, 'intents'>, job: string): Intent | undefined {
  return intents.find((each) => each.job === job)?.intent;
}
