// libp2p's private network protocol (pnet v1): each side sends a nonce, then everything under XSalsa20 with the secret.
// @libp2p/pnet speaks the same, but its cipher keeps WebAssembly memory for every connection that it has ever seen and
// fails for good after about 5,000, which a day of redials or a port scanner reaches.
import { randomBytes, timingSafeEqual } from 'node:crypto';
import type { ConnectionProtector, MultiaddrConnection } from '@libp2p/interface';
import { xsalsa20 } from '@noble/ciphers/salsa';

const NONCE_BYTES = 24;
const BLOCK_BYTES = 64;
const BLOCKS_AT_ONCE = 32;
/** The first words of every libp2p connection. Under another secret they come out as noise. */
const OPENING = Buffer.from('\x13/multistream/1.0.0\n');

type Chunks = AsyncIterable<{ subarray(): Uint8Array }> | Iterable<{ subarray(): Uint8Array }>;

/** Encrypts, or decrypts, one direction of a connection. */
function streamCipher(secret: Uint8Array, nonce: Uint8Array): (input: Uint8Array) => Uint8Array {
  const keystream = new Uint8Array(BLOCKS_AT_ONCE * BLOCK_BYTES);
  let used = keystream.length;
  let nextBlock = 0;
  return (input) => {
    const output = Buffer.allocUnsafe(input.length);
    for (let i = 0; i < input.length; i++, used++) {
      if (used === keystream.length) {
        xsalsa20(secret, nonce, keystream.fill(0), keystream, nextBlock);
        nextBlock += BLOCKS_AT_ONCE;
        used = 0;
      }
      output[i] = (input[i] ?? 0) ^ (keystream[used] ?? 0);
    }
    return output;
  };
}

async function* seal(secret: Uint8Array, chunks: Chunks): AsyncGenerator<Uint8Array> {
  const nonce = randomBytes(NONCE_BYTES);
  const encrypt = streamCipher(secret, nonce);
  yield nonce;
  for await (const chunk of chunks) yield encrypt(chunk.subarray());
}

async function* open(secret: Uint8Array, chunks: Chunks, refuse: () => Error): AsyncGenerator<Uint8Array> {
  let head = Buffer.alloc(0);
  let decrypt: ((input: Uint8Array) => Uint8Array) | undefined;
  for await (const chunk of chunks) {
    if (decrypt !== undefined) {
      yield decrypt(chunk.subarray());
      continue;
    }
    head = Buffer.concat([head, chunk.subarray()]);
    if (head.length < NONCE_BYTES + OPENING.length) continue;
    decrypt = streamCipher(secret, Uint8Array.from(head.subarray(0, NONCE_BYTES)));
    const first = decrypt(head.subarray(NONCE_BYTES));
    if (!timingSafeEqual(first.subarray(0, OPENING.length), OPENING)) throw refuse();
    yield first;
  }
}

/** `stranger` hears of each host that turns out not to hold the secret. */
export function privateNetwork(secret: Uint8Array, stranger: (host: string) => void): ConnectionProtector {
  return {
    protect(connection: MultiaddrConnection) {
      const refuse = (): Error => {
        stranger(connection.remoteAddr.toOptions().host);
        return new Error('another secret');
      };
      return Promise.resolve({
        ...connection,
        source: open(secret, connection.source, refuse),
        sink: (chunks) => connection.sink(seal(secret, chunks)),
      });
    },
  };
}
