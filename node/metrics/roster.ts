/** Remembers series for a while after they were last seen, since one that has gone says nothing of its part. */
export class Roster {
  readonly #memoryMs: number;
  readonly #seenMs = new Map<string, number>();

  constructor(memoryMs: number) {
    this.#memoryMs = memoryMs;
  }

  /** Gives a series that is missing, if any is. Of those `present`, the ones that `matter` will be missed. */
  check(
    present: ReadonlyMap<string, unknown>,
    nowMs: number,
    matter: Iterable<string> = present.keys(),
  ): string | undefined {
    let missing: string | undefined;
    for (const [name, seenMs] of this.#seenMs) {
      if (present.has(name) || nowMs - seenMs > this.#memoryMs) this.#seenMs.delete(name);
      else missing ??= name;
    }
    for (const name of matter) this.#seenMs.set(name, nowMs);
    return missing;
  }

  clear(): void {
    this.#seenMs.clear();
  }
}
