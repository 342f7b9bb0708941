import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { pino } from 'pino';
import { onTestFinished, vi } from 'vitest';

/** A new folder that goes away with the test. */
export function scratchDir() {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'wattmesh-test-'));
  onTestFinished(() => fs.rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  return dir;
}

/** A logger and the records that it has written. */
export function recordingLog() {
  const lines = [];
  return { lines, log: pino({ level: 'debug' }, { write: (line) => lines.push(JSON.parse(line)) }) };
}

/** For the rig's waits and requests, whose defaults suit a quiet machine. */
export const PATIENCE = { timeoutMs: 60_000 };

/** Resolves with the first truthy value of `condition`. */
export const until = (condition, timeout = PATIENCE.timeoutMs) => vi.waitUntil(condition, { timeout, interval: 20 });
