// What travels between agents; docs/internals/mesh.md describes it.
import { createHmac } from 'node:crypto';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { decode, encode } from 'cborg';
import * as z from 'zod';
import { parseHostPort } from '../config/fields.ts';
import { codeOf } from '../model/errors.ts';
import type { DropCause } from './drops.ts';

/** Raised only for a change that an older agent cannot ignore. A new channel, topic or optional field is none. */
export const PROTOCOL_VERSION = 1;

/** It holds no version, so that any two agents get far enough to tell each other theirs. */
export const LINK_PROTOCOL = '/wattmesh/link';

/** pnet hides but does not authenticate. With this in the Noise handshake, only a holder of the secret completes it. */
export function noisePrologue(secret: Uint8Array): Uint8Array {
  return createHmac('sha256', secret).update('wattmesh noise prologue').digest();
}

export const MOST_FRAME_BYTES = 4 << 20;
export const MOST_GOSSIP_BYTES = 512 << 10;

export const versionSchema = z.object({ version: z.int() });

export const helloSchema = z.object({
  version: z.literal(PROTOCOL_VERSION),
  name: z.string().min(1).max(253),
  address: z
    .string()
    .max(300)
    .refine((text) => parseHostPort(text) !== null),
  /** New at each start, which tells a restarted peer from a second connection to the same process. */
  run: z.string().max(64),
});
export type LinkHello = z.output<typeof helloSchema>;

export const verdictSchema = z.enum(['accept', 'duplicate', 'clone']);
export type LinkVerdict = z.output<typeof verdictSchema>;

/** After the introduction: a message on a named channel, or a question whether the peer lives, or the answer. */
export const frameSchema = z.union([z.tuple([z.string().max(64), z.unknown()]), z.enum(['ping', 'pong'])]);
export type Frame = z.output<typeof frameSchema>;

export type Parsed<Value> =
  { readonly ok: true; readonly value: Value } | { readonly ok: false; readonly cause: DropCause };

export function toBytes(value: unknown): Uint8Array {
  return encode(value);
}

/** Never throws, whatever the bytes. */
export function fromBytes<Value>(bytes: Uint8Array, schema: z.ZodType<Value>): Parsed<Value> {
  try {
    return check(decode(bytes, { allowIndefinite: false, allowBigInt: false }), schema);
  } catch {
    return { ok: false, cause: 'malformed' };
  }
}

/** Gossip is deflated, since a digest repeats itself and the leader encrypts it anew for each host. Null if too large. */
export function toGossip(value: unknown): Uint8Array | null {
  const bytes = toBytes(value);
  return bytes.length > MOST_GOSSIP_BYTES ? null : deflateRawSync(bytes, { chunkSize: 1024 });
}

export function fromGossip<Value>(bytes: Uint8Array, schema: z.ZodType<Value>): Parsed<Value> {
  try {
    return fromBytes(inflateRawSync(bytes, { chunkSize: 1024, maxOutputLength: MOST_GOSSIP_BYTES }), schema);
  } catch (error) {
    return { ok: false, cause: codeOf(error) === 'ERR_BUFFER_TOO_LARGE' ? 'tooLarge' : 'malformed' };
  }
}

export function check<Value>(value: unknown, schema: z.ZodType<Value>): Parsed<Value> {
  const result = schema.safeParse(value);
  return result.success ? { ok: true, value: result.data } : { ok: false, cause: 'invalid' };
}
