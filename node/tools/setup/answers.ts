// What `wattmesh init` must know, from its flags or else from the person at the terminal.
import fs from 'node:fs';
import path from 'node:path';
import { parse } from 'yaml';
import { valueAt } from '../../config/explain.ts';
import { httpUrl, parseDurationMs, parseHostPort } from '../../config/fields.ts';
import { DEFAULT_REPORTER_URL } from '../../config/source-flink.ts';
import { UserError } from '../../model/errors.ts';

const MESH_PORT = 7400;
const FLINK_PORT = 8081;
const FLINK_FILES = ['config.yaml', 'flink-conf.yaml'];

export interface Answers {
  readonly name?: string;
  readonly dataDir: string;
  readonly listen: string;
  readonly httpListen: string;
  readonly join?: string;
  readonly flink?: string;
  readonly flinkReporter?: string;
  readonly exporter?: string;
  readonly processed?: string;
  readonly backlog?: string;
  readonly job?: string;
  readonly maxDelay?: string;
}

/** Asks until `complaint` has none. An empty answer is `byDefault`. */
export type Ask = (
  question: string,
  byDefault: string,
  complaint?: (answer: string) => string | null,
) => Promise<string>;

export function joinList(text = ''): string[] {
  const entries = text.split(/[\s,;]+/).filter((entry) => entry !== '');
  return entries.map((entry) => (/:\d+$/.test(entry) ? entry : `${entry}:${MESH_PORT}`));
}

/** The JobManager's address, from a Flink that is installed here. */
export function localFlink({ FLINK_CONF_DIR, FLINK_HOME = '/opt/flink' }: NodeJS.ProcessEnv): string | null {
  const dir = FLINK_CONF_DIR ?? path.join(FLINK_HOME, 'conf');
  try {
    const file = FLINK_FILES.map((name) => path.join(dir, name)).find((each) => fs.existsSync(each));
    const settings: unknown = file && parse(fs.readFileSync(file, 'utf8'), { logLevel: 'error' });
    // Flink takes a key whole or as nested sections.
    const setting = (key: string): unknown => valueAt(settings, [key]) ?? valueAt(settings, key.split('.'));
    const [host, port] = [setting('jobmanager.rpc.address'), Number(setting('rest.port')) || FLINK_PORT];
    return typeof host === 'string' ? `http://${host}:${port}` : null;
  } catch {
    return null;
  }
}

const unless = (sound: boolean, complaint: string): string | null => (sound ? null : complaint);
const notUrl = (text: string): string | null =>
  unless(httpUrl().safeParse(text).success, 'Write a URL that starts with http:// or https://.');

export const hasSource = ({ flink, flinkReporter, exporter }: Answers): boolean =>
  (flink ?? flinkReporter ?? exporter) !== undefined;

async function askSource(ask: Ask, flinkUrl: string | null): Promise<Partial<Answers>> {
  const kinds = ['flink', 'flink-reporter', 'exporter', 'later'];
  const question =
    "Where are the job's metrics: flink (its REST API, by default 10 s old), flink-reporter (fresh, and needs two settings in Flink), exporter (a page of Prometheus text), or later?";
  const kind = await ask(question, flinkUrl ? 'flink' : 'later', (text) =>
    unless(kinds.includes(text), `Write one of ${kinds.join(', ')}.`),
  );
  if (kind === 'flink')
    return { flink: await ask("The JobManager's address", flinkUrl ?? `http://localhost:${FLINK_PORT}`, notUrl) };
  if (kind === 'flink-reporter')
    return { flinkReporter: await ask("The reporter's address on each host", DEFAULT_REPORTER_URL, notUrl) };
  return kind === 'exporter' ? { exporter: await ask("The page's address", DEFAULT_REPORTER_URL, notUrl) } : {};
}

/** Asks only what `given` leaves open. */
export async function interview(given: Answers, ask: Ask, flinkUrl: string | null): Promise<Answers> {
  const badHosts = (text: string): string | null =>
    unless(
      joinList(text).every((entry) => parseHostPort(entry)),
      'Write names or addresses, such as host-1, host-2, 10.0.0.3:7400.',
    );
  const join =
    given.join ?? (await ask('Up to three hosts that found the cluster, or none for this host alone', '', badHosts));
  const answers = { ...given, join, ...(hasSource(given) ? {} : await askSource(ask, flinkUrl)) };
  if (answers.exporter !== undefined && answers.processed === undefined) {
    answers.processed = await ask('Its counter of processed records', '', (text) =>
      unless(text !== '', 'Name the counter.'),
    );
    answers.backlog ??= (await ask('Its gauge of waiting records, if it has one', '')) || undefined;
  }
  if (hasSource(answers)) {
    const badDuration = (text: string): string | null =>
      unless(parseDurationMs(text) !== null, 'Write it with its unit, such as 2s.');
    answers.maxDelay ??= await ask('How far may the job fall behind its input?', '2s', badDuration);
  }
  return answers;
}

export function checkAnswers(answers: Answers): void {
  const { exporter, processed, backlog, job, maxDelay } = answers;
  if (exporter !== undefined && processed === undefined)
    throw new UserError('--exporter needs --processed', "Name the page's counter of processed records");
  if (exporter === undefined && (processed ?? backlog) !== undefined)
    throw new UserError('--processed and --backlog are for --exporter', "Give the page's address too");
  if (!hasSource(answers) && (job ?? maxDelay) !== undefined)
    throw new UserError('A job needs a source of metrics', 'Add --flink, --flink-reporter or --exporter');
}
