import type { Stored, Write } from '../../node/consensus/core/stored.ts';

function written({ snapshot: old, entries }: Stored, { head, log }: Write): Stored {
  if (log === null) return { head, snapshot: old, entries };
  const snapshot = log.snapshot ?? old;
  const keptUpTo = (log.entries[0]?.index ?? log.lastIndex + 1) - 1;
  const kept = entries.filter(({ index }) => index > snapshot.index && index <= keptUpTo);
  return { head, snapshot, entries: [...kept, ...log.entries] };
}

/** A store as the kernel sees it: a write reaches the page cache first, and the medium only when it is synced. */
export class Disk {
  /** What survives a loss of power. */
  durable: Stored;
  /** What survives the death of the process. */
  cached: Stored;

  constructor(stored: Stored) {
    this.durable = this.cached = stored;
  }

  /** LevelDB moves its log into a synced table as it opens, so all that a start reads is durable. */
  open(): Stored {
    this.sync();
    return this.durable;
  }

  write(write: Write): void {
    this.cached = written(this.cached, write);
  }

  sync(): void {
    this.durable = this.cached;
  }

  losePower(): void {
    this.cached = this.durable;
  }
}
