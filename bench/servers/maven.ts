import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { codeOf, UserError } from '../../node/model/errors.ts';

const CACHE = fileURLToPath(new URL('../../.cache/jars', import.meta.url));

/** `what` completes the sentence "Maven could not". */
export async function runMaven(args: readonly string[], what: string, signal: AbortSignal): Promise<void> {
  try {
    await promisify(execFile)('mvn', ['--batch-mode', '--quiet', ...args], { signal });
  } catch (error) {
    signal.throwIfAborted();
    const output = (error as { stdout?: string }).stdout?.slice(0, 2000) ?? '';
    throw new UserError(
      codeOf(error) === 'ENOENT' ? 'Maven is not on the PATH' : `Maven could not ${what}:\n${output}`,
      'This needs Maven, Java 17 or later, and Maven Central (Debian: apt install maven default-jdk-headless)',
    );
  }
}

/** Fetches the dependencies of a POM in this folder, once, and gives their class path. */
export async function fetchJars(pomName: string, signal: AbortSignal): Promise<string> {
  const pom = fileURLToPath(new URL(pomName, import.meta.url));
  const digest = createHash('sha256').update(fs.readFileSync(pom)).digest('hex').slice(0, 12);
  const dir = path.join(CACHE, `${path.basename(pomName, '.pom.xml')}-${digest}`);
  const done = path.join(dir, 'complete');
  if (!fs.existsSync(done)) {
    const goal = 'org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies';
    await runMaven(
      ['--file', pom, goal, `-DoutputDirectory=${dir}`, `-DmarkersDirectory=${dir}`],
      `fetch ${pomName}`,
      signal,
    );
    fs.writeFileSync(done, '');
  }
  return path.join(dir, '*');
}

/** A small heap and the quick compiler alone, for a JVM that must start fast and has little to do. */
export const SMALL_JVM = [
  '-Xmx384m',
  '-XX:+UseSerialGC',
  '-XX:TieredStopAtLevel=1',
  '-XX:-UsePerfData',
  '-Djava.net.preferIPv4Stack=true',
];
