// The stored format. LevelDB skips damaged records without a word, and a voter that has silently forgotten something
// can break Raft, so the head vouches for every other record and a witness outside the database vouches for the head.
import { createHash } from 'node:crypto';
import { encode } from 'cborg';
import * as z from 'zod';
import { decodeAs } from './core/codec.ts';
import { count, entrySchema, snapshotSchema } from './core/messages.ts';
import { NO_SNAPSHOT } from './core/raft-log.ts';
import { headSchema, type Stored } from './core/stored.ts';

export const FORMAT_VERSION = 1;
export const HEAD_KEY = 'head';
export const SNAPSHOT_KEY = 'snapshot';
const CHECKSUM_BYTES = 8;

const headRecordSchema = z.object({
  version: z.literal(FORMAT_VERSION),
  /** The id of the peer that wrote it. */
  owner: z.string(),
  /** How many synced writes there have been. */
  syncs: count,
  /** The exclusive or of the checksums of all other records, in hex. */
  seal: z.string(),
  head: headSchema,
});
export type HeadRecord = z.infer<typeof headRecordSchema>;

export function entryKey(index: number): string {
  return `entry/${String(index).padStart(16, '0')}`;
}

/** A checksum, then CBOR. */
export function pack(value: unknown): Buffer {
  const body = encode(value);
  return Buffer.concat([digest(body), body]);
}

export function checksumOf(record: Buffer): bigint {
  return record.readBigUInt64BE();
}

export function sealOf(checksums: Iterable<bigint>): string {
  return [...checksums].reduce((seal, checksum) => seal ^ checksum, 0n).toString(16);
}

export function unpack<Value>(schema: z.ZodType<Value>, record: Buffer | undefined): Value | undefined {
  const body = record?.subarray(CHECKSUM_BYTES);
  return body && record?.subarray(0, CHECKSUM_BYTES).equals(digest(body)) ? decodeAs(schema, body) : undefined;
}

function digest(body: Uint8Array): Buffer {
  return createHash('sha256').update(body).digest().subarray(0, CHECKSUM_BYTES);
}

export type StoreContents =
  | { readonly kind: 'empty' }
  | { readonly kind: 'newer'; readonly version: number }
  | { readonly kind: 'unusable'; readonly reason: string }
  | { readonly kind: 'sound'; readonly stored: Stored; readonly syncs: number };

/** `records` are in the order of their keys. */
export function readRecords(
  records: ReadonlyMap<string, Buffer>,
  owner: string,
  witnessedSyncs: number,
): StoreContents {
  const damaged = (what: string): StoreContents => ({ kind: 'unusable', reason: `is damaged (${what})` });
  if (records.size === 0) return witnessedSyncs === 0 ? { kind: 'empty' } : damaged('its records are gone');
  const version = unpack(z.object({ version: count }), records.get(HEAD_KEY))?.version ?? 0;
  if (version > FORMAT_VERSION) return { kind: 'newer', version };
  const record = unpack(headRecordSchema, records.get(HEAD_KEY));
  if (record === undefined) return damaged('its head is unreadable');
  if (record.owner !== owner) return { kind: 'unusable', reason: 'was written by an agent with another identity' };
  if (record.syncs < witnessedSyncs) return damaged('its latest writes are gone');

  const snapshot = records.has(SNAPSHOT_KEY) ? unpack(snapshotSchema, records.get(SNAPSHOT_KEY)) : NO_SNAPSHOT;
  const others = [...records].filter(([key]) => key !== HEAD_KEY);
  const entries = others.filter(([key]) => key !== SNAPSHOT_KEY).map(([, value]) => unpack(entrySchema, value));
  if (snapshot === undefined || !entries.every((entry) => entry !== undefined)) return damaged('a bad checksum');
  const inOrder = entries.every(({ index }, i) => index === snapshot.index + 1 + i);
  if (!inOrder || sealOf(others.map(([, value]) => checksumOf(value))) !== record.seal) return damaged('a lost record');
  return { kind: 'sound', stored: { head: record.head, snapshot, entries }, syncs: record.syncs };
}
