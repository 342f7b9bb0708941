#!/usr/bin/env node
import { messageOf, UserError } from '../model/errors.ts';
import { createProgram } from './program.ts';

try {
  await createProgram().parseAsync();
} catch (error) {
  if (!(error instanceof UserError)) throw error;
  console.error(`wattmesh: ${messageOf(error)}`);
  process.exitCode = 1;
}
