import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { parseConfig } from '../../node/config/load.ts';
import { sourceSchema } from '../../node/config/source.ts';
import { selfSigned } from './certificate.ts';
import { documentedSources, manual } from './documented.ts';
import { fileWith, open } from './support.ts';

/** The same settings, with files that exist. */
function withFiles(settings) {
  const contentOf = (key) => (key === 'caFile' ? selfSigned().cert : '0123456789abcdef');
  const entries = Object.entries(settings).map(([key, value]) => {
    if (key.endsWith('File')) return [key, fileWith(contentOf(key))];
    return [key, key === 'kafka' ? withFiles(value) : value];
  });
  return Object.fromEntries(entries);
}

// Opening a source checks its selectors and queries, and connects to nothing.
test.for(documentedSources())("the manual's $type configuration loads and opens (%#)", async (source) => {
  const text = stringify({ mesh: { secretFile: 'secret' }, jobs: [{ name: 'clicks', source }] });
  expect(parseConfig(text, 'wattmesh.yaml').jobs[0].source.type).toBe(source.type);
  await expect(open(withFiles(source))).resolves.toHaveProperty('read');
});

test.for(sourceSchema.options.map(({ shape }) => shape.type.value))(
  'the manual has a row and an example for %s',
  (type) => {
    expect(manual).toMatch(new RegExp(`^\\|.*\\| \`${type}\` `, 'm'));
    expect(documentedSources().map((source) => source.type)).toContain(type);
  },
);
