// A test file's way into the guest that boot.ts has started.
import { inject, vi } from 'vitest';
import { Shell } from './shell.ts';

/** Only a test that fails waits this long, so it can allow for an emulator on a busy machine. */
const PATIENCE = { timeout: 180_000, interval: 400 };

let shell;

export const run = (commands) => (shell ??= new Shell(`${inject('guestDir')}/commands`)).run(commands);

/** Repeats `attempt` until it does not throw. */
export const eventually = (attempt) => vi.waitFor(attempt, PATIENCE);

/** The serial port takes one connection at a time. */
export const disconnect = () => shell?.close();
