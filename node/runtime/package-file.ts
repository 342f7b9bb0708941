import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { UserError } from '../model/errors.ts';

/** The path of a file of this package, such as `dist/wattmesh.js`, whether this code runs from the sources or a bundle. */
export function packageFile(name: string): string {
  for (let dir = path.dirname(fileURLToPath(import.meta.url)); dir !== path.dirname(dir); dir = path.dirname(dir)) {
    if (fs.existsSync(path.join(dir, name))) return path.join(dir, name);
  }
  throw new UserError(`${name} is missing`, 'Install wattmesh again, or in a clone run npm run build');
}
