import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { UserError } from '../model/errors.ts';

/** The path of a file in dist/, whether this code runs from the sources or from an installed bundle. */
export function builtFile(name: string): string {
  for (let dir = path.dirname(fileURLToPath(import.meta.url)); dir !== path.dirname(dir); dir = path.dirname(dir)) {
    const file = path.join(dir, 'dist', name);
    if (fs.existsSync(file)) return file;
  }
  throw new UserError(`dist/${name} is missing`, 'Run npm run build');
}
