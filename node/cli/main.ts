#!/usr/bin/env node
import v8 from 'node:v8';
import { UserError } from '../model/errors.ts';
import { printError } from './failure.ts';
import { createProgram } from './program.ts';

/**
 * V8 lets its young generation grow to tens of MiB, and an agent's little garbage would in time touch all of it. Set
 * here, before the agent's code loads, because flags on the `#!` line are lost when `node` is given the file.
 */
function keepHeapSmall(): void {
  v8.setFlagsFromString('--semi-space-growth-factor=1');
}

try {
  await createProgram()
    .hook('preAction', (_, command) => {
      if (command.name() === 'agent') keepHeapSmall();
    })
    .parseAsync();
} catch (error) {
  if (!(error instanceof UserError)) throw error;
  printError(error.message);
  process.exitCode = 1;
}
