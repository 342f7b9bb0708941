import fs from 'node:fs';
import { parse } from 'yaml';

export const manual = ['docs/sources.md', 'docs/reference/series.md']
  .map((page) => fs.readFileSync(page, 'utf8'))
  .join('\n');

/** Each `source:` that the manual shows in a block of YAML. */
export function documentedSources() {
  const blocks = [...manual.matchAll(/^```yaml\n(.*?)^```/gms)].map(([, text]) => parse(text));
  return blocks.flatMap((block) => block.jobs ?? [block]).map(({ source }) => source);
}
