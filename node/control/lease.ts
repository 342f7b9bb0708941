import type { Grant } from './protocol.ts';

/** A grant may answer any of the last few reports. */
const MAX_UNANSWERED = 8;

/**
 * A host's right to hold a cap, on its own monotonic clock. It runs from the older of the last good reading and the
 * last renewal. A renewal counts from when its report was sent, so a grant that was delayed buys no extra time.
 */
export class Lease {
  durationMs: number;
  #serial: number;
  readonly #sent: { serial: number; atMs: number }[] = [];
  #term = 0;
  #readMs = -Infinity;
  #renewedMs = -Infinity;

  /** `firstSerial` must differ between runs of an agent, so that a grant meant for an earlier run matches no report. */
  constructor(durationMs: number, firstSerial: number) {
    this.durationMs = durationMs;
    this.#serial = firstSerial;
  }

  get untilMs(): number {
    return Math.min(this.readingUntilMs, this.renewalUntilMs);
  }

  get readingUntilMs(): number {
    return this.#readMs + this.durationMs;
  }

  get renewalUntilMs(): number {
    return this.#renewedMs + this.durationMs;
  }

  /** Grants of earlier terms are refused from now on. */
  fence(term: number): void {
    this.#term = Math.max(this.#term, term);
  }

  read(atMs: number): void {
    this.#readMs = atMs;
  }

  /** The serial of a report that is sent now. */
  request(nowMs: number): number {
    if (this.#sent.push({ serial: ++this.#serial, atMs: nowMs }) > MAX_UNANSWERED) this.#sent.shift();
    return this.#serial;
  }

  /** Only a grant that answers the `latest` report may change the cap. An `earlier` one just renews. */
  renew(grant: Grant): 'latest' | 'earlier' | 'refused' {
    const sent = this.#sent.find(({ serial }) => serial === grant.serial);
    if (!sent || grant.term < this.#term) return 'refused';
    this.fence(grant.term);
    this.#renewedMs = Math.max(this.#renewedMs, sent.atMs - grant.quorumAgeMs);
    return grant.serial === this.#serial ? 'latest' : 'earlier';
  }
}
