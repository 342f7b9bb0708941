// npm run docs: writes the reference pages, the two schemas and the Grafana dashboard from their definitions.
import fs from 'node:fs';
import { generatedFiles } from './generated/files.ts';

for (const [file, text] of Object.entries(await generatedFiles()))
  fs.writeFileSync(new URL(`../${file}`, import.meta.url), text);
