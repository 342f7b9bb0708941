// What Raft stores and sends. Section numbers in this folder are those of Ongaro and Ousterhout, "In Search of an
// Understandable Consensus Algorithm" (2014); "thesis" is Ongaro, "Consensus: Bridging Theory and Practice" (2014).
import * as z from 'zod';
import { idSchema, MAX_MEMBERS, memberSchema } from './members.ts';

/** The most that one command, one append or one snapshot chunk carries. */
export const MAX_PAYLOAD_BYTES = 256 * 1024;
const MAX_SNAPSHOT_BYTES = 64 * 1024 * 1024;
export const MAX_APPEND_ENTRIES = 128;

export const count = z.int().min(0);
const bytes = (most: number): z.ZodType<Uint8Array> =>
  z.custom<Uint8Array>((value) => value instanceof Uint8Array && value.length <= most);
const members = z.array(memberSchema).max(MAX_MEMBERS).readonly();
const proposal = { proposal: idSchema, command: bytes(MAX_PAYLOAD_BYTES) };

const payloadSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('noop') }),
  z.object({ kind: z.literal('command'), ...proposal }),
  z.object({ kind: z.literal('members'), put: members, drop: z.array(idSchema).max(MAX_MEMBERS).readonly() }),
]);
export type Payload = z.infer<typeof payloadSchema>;

export const entrySchema = z.object({ index: count, term: count, payload: payloadSchema });
export type Entry = z.infer<typeof entrySchema>;

export const snapshotSchema = z.object({ index: count, term: count, members, state: bytes(MAX_SNAPSHOT_BYTES) });
export type Snapshot = z.infer<typeof snapshotSchema>;

/** The leader's own clock, which replies echo: a quorum confirms a leader as of the sending, however late it arrives. */
const stamped = { term: count, sentMs: z.number() };
const candidacy = { term: count, lastIndex: count, lastTerm: count };

export const messageSchema = z.discriminatedUnion('type', [
  // A pre-vote (thesis, 9.6) and its answer. Its term, and that of a yes, is one that has not begun.
  z.object({ type: z.literal('poll'), ...candidacy }),
  z.object({ type: z.literal('polled'), term: count, granted: z.boolean() }),
  z.object({ type: z.literal('vote'), ...candidacy, handover: z.boolean() }),
  z.object({ type: z.literal('voted'), term: count, granted: z.boolean() }),
  z.object({
    type: z.literal('append'),
    ...stamped,
    prevIndex: count,
    prevTerm: count,
    entries: z.array(entrySchema).max(MAX_APPEND_ENTRIES),
    commit: count,
  }),
  // `index` is the last that matches, or after a refusal the last that might.
  z.object({ type: z.literal('appended'), ...stamped, ok: z.boolean(), index: count }),
  // A snapshot chunk and its answer.
  z.object({
    type: z.literal('piece'),
    ...stamped,
    index: count,
    offset: count,
    totalBytes: count.max(MAX_SNAPSHOT_BYTES),
    bytes: bytes(MAX_PAYLOAD_BYTES),
  }),
  z.object({ type: z.literal('pieced'), ...stamped, index: count, offset: count }),
  z.object({ type: z.literal('forward'), term: count, ...proposal }),
  z.object({ type: z.literal('take-over'), term: count }),
  z.object({ type: z.literal('resign'), term: count }),
]);
export type Message = z.infer<typeof messageSchema>;
export type MessageOf<Type extends Message['type']> = Extract<Message, { type: Type }>;

export type Send = (to: string, message: Message) => void;

/** Roughly its size once encoded, and never much less. */
export function sizeBytes({ payload }: Entry): number {
  if (payload.kind === 'noop') return 64;
  if (payload.kind === 'command') return 128 + payload.command.length;
  const texts = [...payload.drop, ...payload.put.map(({ id, name, address }) => id + name + address)];
  return texts.reduce((total, text) => total + text.length + 48, 64);
}
