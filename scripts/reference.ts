// npm run docs: writes the reference pages from the definitions of settings, commands, routes and metrics.
import fs from 'node:fs';
import { referencePages } from './reference-pages.ts';

for (const [file, text] of Object.entries(referencePages()))
  fs.writeFileSync(new URL(`../${file}`, import.meta.url), text);
