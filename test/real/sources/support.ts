import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll } from 'vitest';
import { never } from '../../metrics/support.ts';

export const INTERVAL_MS = 250;
const PATIENCE_MS = 60_000;

/** Runs `start(dir, signal)` for the file's tests. The object that it returns is filled in by then. */
export function serverForFile(start) {
  const [server, dir] = [{}, fs.mkdtempSync(path.join(os.tmpdir(), 'wattmesh-test-'))];
  beforeAll(async () => void Object.assign(server, await start(dir, AbortSignal.timeout(280_000))));
  afterAll(async () => {
    await server.stop?.();
    fs.rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  });
  return server;
}

/** Reads once an interval until a result is wanted, and gives it. Every result is added to `seen`. */
export async function readUntil(source, isWanted, seen = []) {
  for (const deadlineMs = performance.now() + PATIENCE_MS; performance.now() < deadlineMs; await sleep(INTERVAL_MS)) {
    seen.push(await source.read(never));
    if (isWanted(seen.at(-1))) return seen.at(-1);
  }
  throw new Error(`No wanted result came. The last were ${JSON.stringify(seen.slice(-5), null, 1)}`);
}

export async function readingWhere(source, isWanted = () => true, seen = []) {
  return (await readUntil(source, ({ readings }) => readings?.some(isWanted), seen)).readings[0];
}

export const unknownWith = (source, reason) => readUntil(source, (result) => reason.test(result.reason ?? ''));

/** For waiting on a figure that a stall of the machine can disturb for a window. */
export const isNear = (actual, wanted, share) => actual !== null && Math.abs(actual / wanted - 1) <= share;
