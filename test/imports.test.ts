import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';

const root = fileURLToPath(new URL('../node', import.meta.url));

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

it('no source file imports itself, however indirectly', () => {
  expect(cyclesOf(importGraph())).toEqual([]);
});

it('an import that closes a circle is found', () => {
  const graph = importGraph();
  graph.get('model/errors.ts').push('cli/main.ts');
  expect(cyclesOf(graph).join('\n')).toContain('model/errors.ts > cli/main.ts');
});
