import type { Clock } from '../runtime/clock.ts';
import type { Source } from './source.ts';

/**
 * A new source needs two looks before it knows a rate, and for Storm they are further apart than a lease is long. So
 * the source that it replaces answers for it until it has a reading, or until `untilMs`, and is then closed.
 */
export function handOver(from: Source, to: Source, untilMs: number, clock: Clock): Source {
  let old: Source | null = from;
  const closeOld = async (): Promise<void> => {
    const closing = old?.close();
    old = null;
    await closing;
  };
  return {
    ...(to.routes && { routes: to.routes }),
    async read(signal) {
      if (!old) return to.read(signal);
      const [before, after] = await Promise.all([old.read(signal), to.read(signal)]);
      if (after.kind === 'unknown' && before.kind === 'good' && clock() < untilMs) return before;
      closeOld().catch(() => undefined);
      return after;
    },
    async close() {
      await Promise.all([closeOld(), to.close()]);
    },
  };
}
