import type { MembersAnswer } from '../api/members-answer.ts';
import type { CacheAnswer, CacheEntryAnswer } from '../api/answers.ts';
import type { CacheChangeAnswer, CacheFileAnswer } from '../api/cache-answer.ts';
import { messageOf, UserError } from '../model/errors.ts';
import { memberNamed } from '../api/member-named.ts';
import { checkOutputFile, writeOutputFile } from '../runtime/output-file.ts';
import { readCacheFile } from './cache-input.ts';
import { print } from '../runtime/print.ts';
import { ask, withQuery, type ClientOptions } from './client.ts';
import { formatFigure, formatTable, printable, type Column } from '../runtime/table.ts';

export interface HostOptions extends ClientOptions {
  readonly host?: string;
}
export interface ForgetOptions extends HostOptions {
  readonly all?: true;
  readonly job?: string;
}
export interface ImportOptions extends HostOptions {
  readonly to?: string;
  readonly force?: true;
}

type CachePointAnswer = CacheEntryAnswer['points'][number];

const span = ({ points }: CacheEntryAnswer, key: keyof CachePointAnswer): string =>
  [...new Set([points[0], points.at(-1)].map((point) => formatFigure(point?.[key] ?? null)))].join(' to ');

const ENTRY_COLUMNS: Column<CacheEntryAnswer>[] = [
  { title: 'HOST', cell: ({ host }) => host },
  { title: 'JOBS', cell: ({ jobs }) => jobs.join(', ') },
  { title: 'STRATEGY', cell: ({ strategy }) => strategy },
  { title: 'POINTS', figure: true, cell: ({ points }) => String(points.length) },
  { title: 'RECORDS/S', figure: true, cell: (entry) => span(entry, 'throughput') },
  { title: 'WATTS', figure: true, cell: (entry) => span(entry, 'watts') },
  { title: 'ORIGIN', cell: ({ wattsOrigin }) => wattsOrigin },
  { title: 'CPU', cell: ({ cpu }) => cpu ?? '-' },
];
const POINT_COLUMNS: Column<CachePointAnswer>[] = [
  { title: 'RECORDS/S', figure: true, cell: ({ throughput }) => formatFigure(throughput, 1) },
  { title: 'WATTS', figure: true, cell: ({ watts }) => formatFigure(watts, 1) },
];

const countOf = (entries: number): string => `${entries} ${entries === 1 ? 'entry' : 'entries'}`;

/** The answer at `path`, with the entries of `--host` alone. A member may have none; any other name is a mistake. */
async function fetchEntries<Answer extends CacheAnswer>(options: HostOptions, path: string): Promise<Answer> {
  const answer = await ask<Answer>(options, 'GET', path);
  if (options.host === undefined) return answer;
  const entries = answer.entries.filter(({ host }) => host === options.host);
  if (entries.length === 0) {
    const { members } = await ask<MembersAnswer>(options, 'GET', '/v1/members');
    try {
      memberNamed(members, options.host);
    } catch (error) {
      throw new UserError(printable(messageOf(error)));
    }
  }
  return { ...answer, entries };
}

function formatEntries({ entries }: CacheAnswer, withPoints: boolean): string {
  if (entries.length === 0) return 'Nothing is learned yet. A host learns its curve while it sets caps.';
  const sorted = entries.toSorted((a, b) => a.host.localeCompare(b.host, 'en', { numeric: true }));
  const curves = (withPoints ? sorted : []).map(
    ({ jobs, strategy, points }) =>
      `${printable(`${jobs.join(', ')} (${strategy}):`)}\n${formatTable(POINT_COLUMNS, points)}`,
  );
  return [formatTable(ENTRY_COLUMNS, sorted), ...curves].join('\n\n');
}

function formatChange(verb: string, { hosts, entries, warnings }: CacheChangeAnswer): string {
  const who = hosts.length === 1 ? `${hosts.join()} starts` : `${hosts.length} hosts start`;
  const done = `${verb} ${countOf(entries)}. ${who} over from what the cache now holds.`;
  return [done, ...warnings.map((warning) => `Warning: ${warning}`)].map(printable).join('\n');
}

export async function show(options: HostOptions): Promise<void> {
  const answer = await fetchEntries(options, '/v1/cache');
  print(options, answer, () => formatEntries(answer, options.host !== undefined));
}

export async function forget(argument: string | undefined, options: ForgetOptions): Promise<void> {
  const { host, all, job } = options;
  if ([argument, host, all].filter((each) => each !== undefined).length !== 1)
    throw new UserError('Say once whose entries to forget', 'Pass --host NAME, or --all for every host');
  const answer = await ask<CacheChangeAnswer>(options, 'POST', '/v1/cache/forget', {
    host: host ?? argument,
    all,
    job,
  });
  print(options, answer, () => formatChange('Forgot', answer));
}

export async function exportTo(file: string | undefined, options: HostOptions): Promise<void> {
  if (file !== undefined) checkOutputFile(file, [options.config]);
  const answer = await fetchEntries<CacheFileAnswer>(options, '/v1/cache/export');
  const text = JSON.stringify(answer, null, 2);
  if (file === undefined) {
    console.log(text);
    return;
  }
  writeOutputFile(file, `${text}\n`);
  print(options, { file, entries: answer.entries.length }, ({ entries }) => `Wrote ${countOf(entries)} to ${file}.`);
}

export async function importFrom(file: string, options: ImportOptions): Promise<void> {
  const path = withQuery('/v1/cache/import', { force: options.force && 'true' });
  const answer = await ask<CacheChangeAnswer>(options, 'POST', path, readCacheFile(file, options));
  print(options, answer, () => formatChange('Imported', answer));
}
