import fs from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';

const DEFINITION = /^(?:export )?(?:abstract )?(?:type|interface|class) (\w+)/gm;

/** From pairs of a file and its text. */
function namesDefinedTwice(sources) {
  const files = new Map();
  for (const [file, text] of sources)
    for (const [, name] of text.matchAll(DEFINITION)) files.set(name, [...(files.get(name) ?? []), file]);
  return [...files].filter(([, { length }]) => length > 1);
}

it('no two types, interfaces or classes have one name', () => {
  const files = fs.readdirSync('node', { recursive: true }).filter((file) => /\.tsx?$/.test(file));
  expect(namesDefinedTwice(files.map((file) => [file, fs.readFileSync(path.join('node', file), 'utf8')]))).toEqual([]);
});

it('a name that is defined twice is found', () => {
  const sources = [
    ['a.ts', 'export class Lease {}\ntype Cap = number;'],
    ['b.ts', "import type { Cap } from './a.ts';\ninterface Lease {}"],
  ];
  expect(namesDefinedTwice(sources)).toEqual([['Lease', ['a.ts', 'b.ts']]]);
});
