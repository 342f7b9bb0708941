// What Raft replicates for the controller. These schemas are a stored format: add to them, and change nothing.
import * as z from 'zod';
import type { StateMachine } from '../consensus/replica.ts';
import { nameSchema } from '../model/sample.ts';
import { cacheEntrySchema, withEntry } from './cache.ts';

const stateSchema = z.object({ paused: z.boolean(), cache: z.array(cacheEntrySchema) });
export type SharedState = z.infer<typeof stateSchema>;

const commandSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('pause'), paused: z.boolean() }),
  z.object({ type: z.literal('learn'), entry: cacheEntrySchema }),
  z.object({ type: z.literal('forget'), host: nameSchema }),
]);
export type SharedCommand = z.infer<typeof commandSchema>;

export const sharedStateMachine: StateMachine<SharedState, SharedCommand> = {
  initial: { paused: false, cache: [] },
  stateSchema,
  commandSchema,
  apply(state, command) {
    switch (command.type) {
      case 'pause':
        return { ...state, paused: command.paused };
      case 'learn':
        return { ...state, cache: withEntry(state.cache, command.entry) };
      case 'forget':
        return { ...state, cache: state.cache.filter(({ host }) => host !== command.host) };
    }
  },
};
