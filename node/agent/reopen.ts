// A reload keeps what it has open unless its settings, or the files that they name, have changed.
import { createHash } from 'node:crypto';
import { readSmallFile } from '../metrics/credentials.ts';

export interface Reopenable {
  readonly fingerprint: string;
  close(): void | Promise<void>;
}

function contentOf(file: string): string | null {
  try {
    return readSmallFile(file, '');
  } catch {
    // The fingerprint then differs, and opening says what is wrong.
    return null;
  }
}

function fingerprintOf(settings: unknown): string {
  const withFiles = (key: string, value: unknown): unknown =>
    key.endsWith('File') && typeof value === 'string' ? [value, contentOf(value)] : value;
  return createHash('sha256').update(JSON.stringify(settings, withFiles)).digest('base64');
}

export async function closeAll(parts: readonly Pick<Reopenable, 'close'>[]): Promise<void> {
  await Promise.allSettled(parts.map(async (part) => part.close()));
}

/** `next` matches `wanted`. Nothing of `present` is closed, and if one fails to open, no new one stays open. */
export async function reopen<Part extends Reopenable>(
  present: readonly Part[],
  wanted: readonly { readonly settings: unknown; open(fingerprint: string): Promise<Part> }[],
): Promise<{ next: Part[]; opened: Part[]; retired: Part[] }> {
  const next: Part[] = [];
  const opened = (): Part[] => next.filter((part) => !present.includes(part));
  try {
    for (const each of wanted) {
      const fingerprint = fingerprintOf(each.settings);
      next.push(present.find((part) => part.fingerprint === fingerprint) ?? (await each.open(fingerprint)));
    }
  } catch (error) {
    await closeAll(opened());
    throw error;
  }
  return { next, opened: opened(), retired: present.filter((part) => !next.includes(part)) };
}
