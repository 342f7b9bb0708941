import type { Command } from 'commander';
import type * as z from 'zod';
import { manualOf } from '../../node/cli/help.ts';
import { createProgram } from '../../node/cli/program.ts';
import { METRICS } from '../../node/http/metrics.ts';
import type { Route } from '../../node/api/route.ts';
import { settingsSchema } from './settings-schema.ts';

type Schema = z.core.JSONSchema.JSONSchema;
type Row = readonly string[];

const code = (text: string): string => `\`${text}\``;

function table(titles: Row, rows: readonly Row[]): string {
  const line = (cells: Row): string => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [line(titles), `|${'---|'.repeat(titles.length)}`, ...rows.map(line)].join('\n');
}

function page(title: string, parts: readonly string[]): string {
  return `<!-- Written by \`npm run docs\`. Change the definitions, not this page. -->\n# ${title}\n\n${parts.join('\n\n')}\n`;
}

function asSchema(value: unknown): Schema | undefined {
  return value instanceof Object && !Array.isArray(value) ? (value as Schema) : undefined;
}

function defaultOf(setting: Schema, required: boolean): string {
  if (required) return 'required';
  if (setting.default === undefined || setting.default instanceof Object) return '';
  return code(JSON.stringify(setting.default).replaceAll('"', ''));
}

/** The rows of a section. A setting with several kinds adds a table for each to `kinds`. */
function settingRows(section: Schema, prefix: string, kinds: string[]): Row[] {
  return Object.entries(section.properties ?? {}).flatMap(([name, value]): Row[] => {
    const setting = asSchema(value);
    if (!setting || setting.const !== undefined) return [];
    const key = prefix + name;
    const choices = setting.enum ? ` One of ${setting.enum.map((choice) => code(String(choice))).join(', ')}.` : '';
    const row = [
      code(key),
      defaultOf(setting, section.required?.includes(name) ?? false),
      (setting.description ?? '') + choices,
    ];
    const own = setting.description ? [row] : [];
    for (const kind of setting.oneOf ?? []) {
      const type = asSchema(kind.properties?.type)?.const;
      const rows = settingRows(kind, '', kinds);
      kinds.push(
        `## ${code(key)} with ${code(`type: ${String(type)}`)}`,
        table(['Setting', 'Default', 'Meaning'], rows),
      );
    }
    // A section that several kinds share is described once, as the kind of that name.
    if (prefix === '' && name === 'kafka') return own;
    const item = asSchema(setting.items);
    if (item?.properties) return [...own, ...settingRows(item, `${key}[].`, kinds)];
    return setting.properties || setting.oneOf ? [...own, ...settingRows(setting, `${key}.`, kinds)] : [row];
  });
}

function settingsPage(): string {
  const kinds: string[] = [];
  const rows = settingRows(settingsSchema(), '', kinds);
  return page('Settings', [
    'The configuration is YAML or JSON, of at most 1 MiB. [config/wattmesh.yaml](../../config/wattmesh.yaml) is an example. ' +
      'An unknown key is an error. Durations have a unit, as in `500ms`, `2s` or `5m`. A relative path starts from ' +
      "the file's folder. [Configuration](configuration.md) covers variables and editors.",
    table(['Setting', 'Default', 'Meaning'], rows),
    ...kinds,
  ]);
}

function commandParts(command: Command, parent: string): string[] {
  const help = command.createHelp();
  const name = `${parent} ${command.name()}`;
  const rows = [
    ...help.visibleArguments(command).map((argument) => [code(argument.name()), help.argumentDescription(argument)]),
    ...command.options.map((option) => [code(option.flags), help.optionDescription(option)]),
  ];
  const { examples = [], exitCodes = {} } = manualOf(command) ?? {};
  const codes = Object.entries(exitCodes).map(([exitCode, meaning]) => [code(exitCode), meaning]);
  return [
    `## ${name}`,
    command
      .description()
      .replace(/^./, (first) => first.toUpperCase())
      .replace(/\.?$/, '.'),
    ['```sh', ...examples, '```'].join('\n'),
    ...(rows.length > 0 ? [table(['Argument', 'Meaning'], rows)] : []),
    table(['Exit code', 'When'], codes),
    ...command.commands.flatMap((child) => commandParts(child, name)),
  ];
}

function commandsPage(): string {
  return page('Commands', [
    'Answers go to standard output, and the cause of a failure to standard error. With `--json` the answer is JSON, ' +
      'and so is the cause: one line, `{"error": "..."}`. A wrong flag or argument gives exit code 1.',
    ...createProgram().commands.flatMap((command) => commandParts(command, 'wattmesh')),
  ]);
}

function metricsPage(): string {
  return page('Metrics', [
    'Each agent serves these at `GET /metrics`, for its own host. A figure that is unknown has no series.',
    table(
      ['Metric', 'Label', 'Meaning'],
      METRICS.map(({ name, label, help }) => [code(name), label ? code(label) : '', help]),
    ),
  ]);
}

function routesPage(routes: readonly Route[]): string {
  const rows = routes.map(({ method, path, summary, query = {} }) => [
    code(`${method} ${path}`),
    [summary, ...Object.entries(query).map(([name, meaning]) => `${code(name)}: ${meaning}`)].join('<br>'),
  ]);
  return page('Routes', [
    '[openapi.json](openapi.json) has the bodies and every field of the answers. [The HTTP API](api.md) says what all routes share.',
    table(['Route', 'Meaning, and the parameters of its query'], rows),
  ]);
}

/** The text of each page, by its path. */
export function referencePages(routes: readonly Route[]): Record<string, string> {
  return {
    'docs/reference/settings.md': settingsPage(),
    'docs/reference/commands.md': commandsPage(),
    'docs/reference/metrics.md': metricsPage(),
    'docs/reference/routes.md': routesPage(routes),
  };
}
