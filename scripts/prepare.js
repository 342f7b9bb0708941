// npm runs this before it packs, and in a temporary clone when it installs from a git URL.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

const {
  npm_config_global: global,
  npm_config_global_prefix: prefix,
  npm_execpath: npm,
  npm_package_name: name,
} = process.env;

// With --global, npm passes that flag on to the `npm install` that should fetch the clone's build tools. That fetches
// none, and links the temporary clone to where the package is about to be unpacked. package.json bundles
// one dependency so that npm unpacks this package alone and first; otherwise that link would displace the others.
const installed = path.join(prefix ?? '', 'lib/node_modules', name ?? '');
const linksHere =
  fs.lstatSync(installed, { throwIfNoEntry: false })?.isSymbolicLink() && fs.realpathSync(installed) === process.cwd();
if (global && process.env._PACOTE_NO_PREPARE_ && linksHere) {
  fs.rmSync(installed);
  fs.mkdirSync(installed);
}
if (!fs.existsSync('node_modules/esbuild')) {
  const flags = [
    '--global=false',
    `--prefix=${process.cwd()}`,
    '--include=dev',
    '--ignore-scripts',
    '--no-audit',
    '--no-fund',
  ];
  execFileSync(process.execPath, [npm, 'ci', ...flags], { stdio: ['ignore', 2, 2] });
}
await import('./build.js');
