import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';

const root = fileURLToPath(new URL('../node', import.meta.url));

/** A folder imports only from the rows above its own. */
const LAYERS = [
  ['model'],
  ['api', 'runtime'],
  ['config'],
  ['control'],
  ['mesh', 'metrics', 'power'],
  ['consensus', 'engines', 'rapl', 'bmc'],
  ['history'],
  ['http'],
  ['agent'],
  ['tools', 'sim'],
  ['cli'],
];
const TESTS_OF_THE_WHOLE = ['faults', 'real', 'kernel', 'pods', 'released', 'support'];

const folderOf = (file) => file.split(path.sep)[0];
const layerOf = (file) => LAYERS.findIndex((row) => row.includes(folderOf(file)));
const foldersIn = (dir) =>
  fs.readdirSync(dir, { withFileTypes: true }).flatMap((entry) => (entry.isDirectory() ? [entry.name] : []));

/** What each source file imports: statically, lazily, or only for its types. */
function importGraph() {
  const files = fs.readdirSync(root, { recursive: true }).filter((file) => /\.tsx?$/.test(file));
  const importsOf = (file) =>
    [...fs.readFileSync(path.join(root, file), 'utf8').matchAll(/(?:from |import[ (]\s*)'(\.[^']+)'/g)].map(([, to]) =>
      path.join(path.dirname(file), to),
    );
  return new Map(files.map((file) => [file, importsOf(file)]));
}

function cyclesOf(graph) {
  const [cycles, done] = [[], new Set()];
  const visit = (file, trail) => {
    if (trail.includes(file)) cycles.push([...trail.slice(trail.indexOf(file)), file].join(' > '));
    else if (!done.has(file)) {
      for (const next of graph.get(file) ?? []) visit(next, [...trail, file]);
      done.add(file);
    }
  };
  for (const file of graph.keys()) visit(file, []);
  return cycles;
}

function importsAgainstTheLayers(graph) {
  const isAllowed = (file, to) => folderOf(to) === folderOf(file) || layerOf(to) < layerOf(file);
  return [...graph].flatMap(([file, imports]) =>
    imports.filter((to) => !isAllowed(file, to)).map((to) => `${file} > ${to}`),
  );
}

it('every folder has a layer, and imports only from the layers above it', () => {
  expect(LAYERS.flat()).toEqual(expect.arrayContaining(foldersIn(root)));
  expect(importsAgainstTheLayers(importGraph())).toEqual([]);
});

it.each([
  ['a lower layer', 'model/errors.ts', 'cli/main.ts'],
  ['a neighbour in its layer', 'api/route.ts', 'runtime/log.ts'],
])('an import from %s is found', (_, file, to) => {
  expect(importsAgainstTheLayers(new Map([[file, [to]]]))).toEqual([`${file} > ${to}`]);
});

it('the folders of the tests mirror those of the source', () => {
  expect([...foldersIn(root), ...TESTS_OF_THE_WHOLE]).toEqual(
    expect.arrayContaining(foldersIn(path.join(root, '../test'))),
  );
});

it('no source file imports itself, however indirectly', () => {
  expect(cyclesOf(importGraph())).toEqual([]);
});

it('an import that closes a circle is found', () => {
  const graph = importGraph();
  graph.get('model/errors.ts').push('cli/main.ts');
  expect(cyclesOf(graph).join('\n')).toContain('model/errors.ts > cli/main.ts');
});
