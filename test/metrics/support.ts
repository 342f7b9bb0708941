import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import path from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { sourceSchema } from '../../node/config/source.ts';
import { openSource } from '../../node/engines/open-source.ts';
import { recordingLog, scratchDir } from '../support/helpers.ts';

export const never = new AbortController().signal;

/** A loopback server that goes away with the test; gives its URL. */
export async function serve(handler, tls = undefined) {
  const server = tls ? https.createServer(tls, handler) : http.createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}`;
}

export function fileWith(content) {
  const file = path.join(scratchDir(), 'file');
  fs.writeFileSync(file, content, { mode: 0o600 });
  return file;
}

/** Opens a source as the agent would, for the job `clicks` on `host-1`, and closes it with the test. */
export async function open(settings, context = {}) {
  const source = await openSource(sourceSchema.parse(settings), {
    job: 'clicks',
    key: 'jobs[0].source',
    host: 'host-1',
    intervalMs: 1000,
    clock: () => performance.now(),
    log: recordingLog().log,
    ...context,
  });
  onTestFinished(() => source.close());
  return source;
}

export function readingOf(result) {
  expect(result).toMatchObject({ kind: 'good', readings: [{}] });
  return result.readings[0];
}

export const unknownFor = (reason) => ({ kind: 'unknown', reason: expect.stringMatching(reason) });

export function expectWithin(actual, wanted, share) {
  expect(Math.abs(actual / wanted - 1), `${actual} should be ${wanted}`).toBeLessThanOrEqual(share);
}
