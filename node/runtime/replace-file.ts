import fs from 'node:fs';
import path from 'node:path';

/** Returns once the text is on the disk, readable only by its owner. A crash leaves the old text or the new one. */
export function replaceSynced(file: string, text: string): void {
  const draft = `${file}.new`;
  fs.rmSync(draft, { force: true });
  fs.writeFileSync(draft, text, { mode: 0o600, flag: 'wx', flush: true });
  fs.renameSync(draft, file);
  const folder = fs.openSync(path.dirname(file), 'r');
  try {
    fs.fsyncSync(folder);
  } finally {
    fs.closeSync(folder);
  }
}
