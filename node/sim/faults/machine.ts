import * as z from 'zod';
import type { StateMachine } from '../../consensus/replica.ts';
import { sharedStateMachine, type SharedCommand, type SharedState } from '../../control/shared-state.ts';

export interface State {
  readonly shared: SharedState;
  /** Every command's mark in order, so that one that is lost, repeated or moved shows. */
  readonly marks: readonly number[];
  /** Makes snapshots take several messages. */
  readonly ballast: Uint8Array;
}

export interface Command {
  readonly mark: number;
  readonly shared: SharedCommand | null;
}

const stateSchema = z.object({
  shared: sharedStateMachine.stateSchema,
  marks: z.array(z.number()),
  ballast: z.custom<Uint8Array>((value) => value instanceof Uint8Array),
});
const commandSchema = z.object({ mark: z.number(), shared: sharedStateMachine.commandSchema.nullable() });

/** The production state machine, with a record of what it has been fed. */
export function markingMachine(ballastBytes: number): StateMachine<State, Command> {
  return {
    initial: { shared: sharedStateMachine.initial, marks: [], ballast: new Uint8Array(ballastBytes) },
    stateSchema,
    commandSchema,
    apply: (state, { mark, shared }) => ({
      shared: shared === null ? state.shared : sharedStateMachine.apply(state.shared, shared),
      marks: [...state.marks, mark],
      ballast: state.ballast,
    }),
  };
}
