// Builds examples/ with Maven, which also fetches Flink.
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { runMaven } from '../servers/maven.ts';

const EXAMPLES = fileURLToPath(new URL('../../examples', import.meta.url));
export const EXAMPLES_JAR = path.join(EXAMPLES, 'target', 'wattmesh-examples.jar');
export const LIBRARIES = path.join(EXAMPLES, 'target', 'lib');

const modifiedMs = (file: string): number => fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

export function examplesAreBuilt(): boolean {
  const sources = fs.readdirSync(path.join(EXAMPLES, 'src', 'main'), { recursive: true, encoding: 'utf8' });
  const inputs = ['pom.xml', ...sources.map((file) => path.join('src', 'main', file))];
  const builtMs = modifiedMs(EXAMPLES_JAR);
  return fs.existsSync(LIBRARIES) && inputs.every((file) => modifiedMs(path.join(EXAMPLES, file)) <= builtMs);
}

export async function buildExamples(signal: AbortSignal): Promise<void> {
  const args = ['--file', EXAMPLES, '-Dmaven.test.skip', '-Dmaven.jar.forceCreation', 'package'];
  try {
    await runMaven(args, 'build examples/', signal);
  } catch (error) {
    // A jar without all of its libraries must not pass for a finished build.
    fs.rmSync(EXAMPLES_JAR, { force: true });
    throw error;
  }
}
