import type { Stream } from '@libp2p/interface';
import * as lengthPrefixed from 'it-length-prefixed';
import { pipe } from 'it-pipe';
import { pushable } from 'it-pushable';
import type { Drops } from './drops.ts';
import { MOST_FRAME_BYTES, toBytes } from './wire.ts';

const MOST_QUEUED_BYTES = 2 * MOST_FRAME_BYTES;

/** Length-prefixed CBOR values over one stream. What is written in one tick leaves in one packet. */
export class Frames {
  readonly #queue = pushable();
  readonly #incoming: AsyncIterator<{ subarray(): Uint8Array }, unknown>;
  readonly #drops: Drops;
  /** Settles when all that was written before `end` has been handed on, or the stream has failed. */
  readonly #written: Promise<void>;

  constructor(stream: Stream, drops: Drops) {
    this.#drops = drops;
    this.#incoming = pipe(stream.source, (source) =>
      lengthPrefixed.decode(source, { maxDataLength: MOST_FRAME_BYTES }),
    );
    // The reading side reports a broken stream.
    this.#written = pipe(this.#queue, stream.sink.bind(stream)).catch(() => undefined);
  }

  write(value: unknown): void {
    const bytes = toBytes(value);
    if (bytes.length > MOST_FRAME_BYTES) this.#drops.count('tooLarge', { bytes: bytes.length });
    else if (this.#queue.readableLength + bytes.length > MOST_QUEUED_BYTES) this.#drops.count('queueFull');
    else this.#queue.push(lengthPrefixed.encode.single(bytes, { maxDataLength: MOST_FRAME_BYTES }).subarray());
  }

  /** Null once the stream has ended, for whatever reason. */
  async read(): Promise<Uint8Array | null> {
    try {
      const next = await this.#incoming.next();
      return next.done === true ? null : next.value.subarray();
    } catch (error) {
      if (error instanceof Error && /^InvalidDataLength/.test(error.name)) this.#drops.count('tooLarge');
      return null;
    }
  }

  end(): Promise<void> {
    this.#queue.end();
    return this.#written;
  }
}
