import { setMaxListeners } from 'node:events';
import { formatDuration } from '../config/fields.ts';
import { messageOf } from '../model/errors.ts';
import type { Clock } from '../runtime/clock.ts';
import { type Source, type SourceResult, unknown } from './source.ts';

export interface SlowEngine {
  /** It must end by a time-out of its own, or when `close` is called. It may throw. */
  look(signal: AbortSignal): Promise<SourceResult>;
  /** How long a look that did not throw serves before the next. */
  pauseMs?(): number;
  close(): void;
}

/** Resolves when `work` settles or `signal` aborts, whichever is first. */
function settledOrAborted(work: Promise<unknown>, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      signal.removeEventListener('abort', done);
      resolve();
    };
    signal.addEventListener('abort', done);
    work.then(done, done);
    if (signal.aborted) done();
  });
}

/**
 * A source for a shared server, which may take longer than an interval to answer. A look that is cut off every interval
 * would never end, so it goes on in the background, and the last result stands until it does.
 */
export function unhurriedSource(engine: SlowEngine, maxAgeMs: number, clock: Clock): Source {
  const closing = new AbortController();
  // Every request under way listens, and a look may make one for each part of a job.
  setMaxListeners(0, closing.signal);
  let last = { result: unknown('waiting for the first answer'), atMs: clock(), isRead: true };
  let dueMs = -Infinity;
  let looking: Promise<void> | undefined;

  async function look(): Promise<void> {
    const startMs = clock();
    try {
      last = { result: await engine.look(closing.signal), atMs: clock(), isRead: false };
      dueMs = startMs + (engine.pauseMs?.() ?? 0);
    } catch (error) {
      last = { result: unknown(messageOf(error)), atMs: clock(), isRead: false };
    }
  }

  function isTooOld({ result, atMs }: typeof last): boolean {
    return result.kind === 'good' && clock() - Math.min(atMs, ...result.readings.map(({ toMs }) => toMs)) > maxAgeMs;
  }

  return {
    async read(signal) {
      if (last.isRead && clock() >= dueMs) looking ??= look().finally(() => (looking = undefined));
      if (looking) await settledOrAborted(looking, signal);
      last.isRead = true;
      return isTooOld(last) ? unknown(`the data is older than maxAge (${formatDuration(maxAgeMs)})`) : last.result;
    },
    async close() {
      closing.abort();
      engine.close();
      await looking;
    },
  };
}
