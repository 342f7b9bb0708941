import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { loadConfig } from '../node/config/load.ts';
import { generatedFiles } from '../scripts/generated/files.ts';

const pages = [
  'README.md',
  'CONTRIBUTING.md',
  ...fs
    .readdirSync('docs', { recursive: true })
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
const exists = (file, anchor) => fs.existsSync(file) && (anchor === undefined || anchorsOf(file).includes(anchor));

describe('the manual', () => {
  it('has each generated file as `npm run docs` writes it', async () => {
    for (const [file, text] of Object.entries(await generatedFiles())) expect(read(file), file).toBe(text);
  });

  it('has no link that leads nowhere', () => {
    const broken = pages.flatMap((page) =>
      [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)]
        .filter(([, target, anchor]) => !exists(target ? path.join(path.dirname(page), target) : page, anchor))
        .map(([link]) => `${page}: ${link}`),
    );
    expect(broken).toEqual([]);
  });

  it('has every page and heading that a message, comment or script names', () => {
    const named = ['.', '.ci', 'bench', 'config', 'docs', 'examples/src', 'node', 'scripts', 'test']
      .flatMap((folder) => fs.readdirSync(folder, { recursive: folder !== '.' }).map((file) => path.join(folder, file)))
      .filter((file) => fs.statSync(file).isFile())
      .flatMap((file) =>
        [
          ...read(file)
            .replace(/https?:\S+/g, '')
            .matchAll(/\b(docs\/[\w/-]+\.\w+)(?:#([\w-]+))?/g),
        ].map(([, page, anchor]) => ({ file, page, anchor })),
      );
    expect(named.length).toBeGreaterThan(0);
    expect(named.filter(({ page, anchor }) => !exists(page, anchor))).toEqual([]);
  });

  it('has each of its pages in the README', () => {
    expect(pages.filter((page) => page !== 'README.md' && !read('README.md').includes(`(${page})`))).toEqual([]);
  });

  it('has an example configuration that loads and only observes', () => {
    expect(loadConfig('config/wattmesh.yaml').control.mode).toBe('observe');
  });
});
