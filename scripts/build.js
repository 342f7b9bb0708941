// Bundles the product into dist/. Each command is a chunk of its own, so an agent loads only what it runs.
import fs from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build, transform } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));

fs.rmSync(`${root}dist`, { recursive: true, force: true });
await build({
  absWorkingDir: root,
  entryPoints: { wattmesh: 'node/cli/main.ts' },
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  // V8 keeps the source in memory. Names stay, for stack traces; `node --enable-source-maps` adds the lines.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  sourcemap: 'linked',
  sourcesContent: false,
  // These find a native binding or WebAssembly relative to their own package.
  external: ['level', '@platformatic/kafka'],
  // CommonJS dependencies call require() for Node's own modules.
  banner: {
    js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
  },
  logLevel: 'warning',
});
fs.chmodSync(`${root}dist/wattmesh.js`, 0o755);

const { code } = await transform(fs.readFileSync(`${root}node/power/guardian-script.ts`), { loader: 'ts' });
const { STANDALONE_GUARDIAN } = await import(`data:text/javascript,${encodeURIComponent(code)}`);
fs.writeFileSync(`${root}dist/guardian.sh`, STANDALONE_GUARDIAN, { mode: 0o755 });
