// npm run tarball [FOLDER]: one archive that installs with no network, on Linux with Node, for x64 and arm64.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import manifest from '../../package.json' with { type: 'json' };
import UNBUNDLED from '../unbundled.json' with { type: 'json' };

const PLATFORMS = ['linux-x64', 'linux-arm64'];

/** The folders of the packages that the bundle loads at run time. Optional ones are speed-ups for one platform. */
function neededFolders(names: readonly string[], from = '.', found = new Set<string>()): Set<string> {
  for (const name of names) {
    const parts = from.split('/');
    const places = parts.map((_, up) => path.join(...parts.slice(0, parts.length - up), 'node_modules', name));
    const folder = [...places, `node_modules/${name}`].find((each) => fs.existsSync(each));
    if (!folder) throw new Error(`${name} is not installed. Run npm ci.`);
    if (found.has(folder)) continue;
    const { dependencies = {} } = JSON.parse(fs.readFileSync(`${folder}/package.json`, 'utf8')) as {
      dependencies?: object;
    };
    neededFolders(Object.keys(dependencies), folder, found.add(folder));
  }
  return found;
}

function isWanted(file: string): boolean {
  const platform = /\/prebuilds\/([^/]+)/.exec(file)?.[1];
  return platform ? PLATFORMS.includes(platform) : !/classic-level\/(deps|build)$/.test(file);
}

const name = `wattmesh-${manifest.version}-linux`;
const archive = path.resolve(process.argv[2] ?? '.', `${name}.tar.gz`);
const stage = fs.mkdtempSync(path.join(os.tmpdir(), 'wattmesh-tarball-'));
try {
  for (const part of [...manifest.files, 'package.json', 'README.md', ...neededFolders(UNBUNDLED)]) {
    fs.cpSync(part, path.join(stage, name, part), { recursive: true, filter: isWanted });
  }
  fs.cpSync('scripts/tarball/install.sh', path.join(stage, name, 'install.sh'));
  for (const platform of PLATFORMS)
    fs.accessSync(path.join(stage, name, 'node_modules/classic-level/prebuilds', platform));
  execFileSync('tar', ['-czf', archive, '--owner=0', '--group=0', '-C', stage, name]);
} finally {
  fs.rmSync(stage, { recursive: true, force: true });
}
console.log(`${createHash('sha256').update(fs.readFileSync(archive)).digest('hex')}  ${archive}`);
