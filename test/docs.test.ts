import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { loadConfig } from '../node/config/load.ts';
import { referencePages } from '../scripts/reference-pages.ts';

const pages = [
  'README.md',
  ...fs
    .readdirSync('docs')
    .filter((file) => file.endsWith('.md'))
    .map((file) => `docs/${file}`),
];
const read = (file) => fs.readFileSync(file, 'utf8');
const anchorsOf = (file) =>
  [...read(file).matchAll(/^#+ (.*)$/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

describe('the manual', () => {
  it.each(Object.entries(referencePages()))('has %s as `npm run docs` writes it', (file, text) => {
    expect(read(file)).toBe(text);
  });

  it('has no link that leads nowhere', () => {
    const broken = pages.flatMap((page) =>
      [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)]
        .filter(([, target, anchor]) => {
          const file = target ? path.join(path.dirname(page), target) : page;
          return !fs.existsSync(file) || (anchor !== undefined && !anchorsOf(file).includes(anchor));
        })
        .map(([link]) => `${page}: ${link}`),
    );
    expect(broken).toEqual([]);
  });

  it('has an example configuration that loads and only observes', () => {
    expect(loadConfig('config/wattmesh.yaml').control.mode).toBe('observe');
  });
});
