import fs from 'node:fs';
import path from 'node:path';
import { readTrace } from '../../../node/config/csv/trace-file.ts';
import { scratchDir } from '../../support/helpers.ts';

export function saved(content) {
  const file = path.join(scratchDir(), 'export.csv');
  fs.writeFileSync(file, content);
  return file;
}

export const pairs = (content, column?) => readTrace(saved(content), column).samples.map((s) => [s.seconds, s.rate]);
