import { createHash } from 'node:crypto';
import * as z from 'zod';

const VERSION = 1;

/** Root writes to these paths, so nothing but a limit's file passes. */
const LIMIT_FILE =
  /^\/[^\n\0]*\/(constraint_\d_(power_limit_uw|time_window_us)|enabled|power1_cap|scaling_max_freq|cpu\.max|cpu\.cfs_quota_us)$/;

const entrySchema = z.strictObject({
  file: z.string().regex(LIMIT_FILE),
  original: z.string().regex(/^(\d+|max|-1)( \d+)?$/),
  least: z.int().nonnegative(),
  most: z.int().nonnegative(),
  /** Microwatts that the guardian writes in place of `original`, under an allowance or a ceiling. They are ours too. */
  fallback: z.int().positive().optional(),
});

/** If `file` holds a number from `least` to `most`, that is ours, and `original` replaces it. */
export type JournalEntry = z.output<typeof entrySchema>;

const contentSchema = z.object({ bootId: z.string().nullable(), entries: z.array(entrySchema) });
const envelopeSchema = z.looseObject({ version: z.int(), sha256: z.string().optional() });

/** The entries are in the order of restoring. */
export type JournalContent = z.output<typeof contentSchema>;

export type ParsedJournal =
  { readonly kind: 'sound'; readonly content: JournalContent } | { readonly kind: 'damaged'; readonly reason: string };

function checksum({ bootId, entries }: JournalContent): string {
  const fields = entries.map(({ file, original, least, most, fallback }) => [
    file,
    original,
    least,
    most,
    ...(fallback ? [fallback] : []),
  ]);
  return createHash('sha256')
    .update(JSON.stringify([bootId, fields]))
    .digest('hex');
}

export function formatJournal(content: JournalContent): string {
  return `${JSON.stringify({ version: VERSION, ...content, sha256: checksum(content) })}\n`;
}

/** Only the first line counts: a shorter text that is written in place leaves the old one's tail behind. */
export function parseJournal(text: string): ParsedJournal {
  const damaged = (reason: string): ParsedJournal => ({ kind: 'damaged', reason });
  let json: unknown;
  try {
    json = JSON.parse(text.trimStart().split('\n', 1)[0] ?? '');
  } catch {
    return damaged(text === '' ? 'it is empty' : 'it is not JSON');
  }
  const envelope = envelopeSchema.safeParse(json).data;
  if (!envelope) return damaged('it has no version');
  if (envelope.version !== VERSION)
    return damaged(`it has version ${envelope.version}; this wattmesh reads ${VERSION}`);
  const content = contentSchema.safeParse(json).data;
  if (!content) return damaged('it is not a list of limits');
  return envelope.sha256 === checksum(content) ? { kind: 'sound', content } : damaged('its checksum is wrong');
}
