import { Command, InvalidArgumentError, Option } from 'commander';
import { CURRENCY, MOST_CO2_GRAMS_PER_KWH, MOST_PRICE_PER_KWH } from '../config/report.ts';
import type { ReportAnswer } from '../api/report-answer.ts';
import { periodQuery } from '../tools/report/period.ts';
import { checkOutputFile, writeOutputFile } from '../runtime/output-file.ts';
import { print } from '../runtime/print.ts';
import { ask, clientConfig, withClientOptions, withQuery, type ClientOptions } from './client.ts';
import { NOT_ANSWERED, withHelp } from './help.ts';
import { numberFrom } from './values.ts';

interface ReportOptions extends ClientOptions {
  readonly since?: string;
  readonly until?: string;
  readonly host?: string;
  readonly price?: number;
  readonly currency?: string;
  readonly co2?: number;
  readonly csv?: true;
  readonly html?: string;
}

function currency(text: string): string {
  if (CURRENCY.test(text)) return text;
  throw new InvalidArgumentError('Expected a code or a sign, such as EUR or $.');
}

async function run(options: ReportOptions): Promise<void> {
  const { host, html, config } = options;
  if (html !== undefined) checkOutputFile(html, [config]);
  const settings = (await clientConfig(config)).report;
  const factors = {
    pricePerKwh: options.price ?? settings.pricePerKwh,
    currency: options.currency ?? settings.currency,
    co2GramsPerKwh: options.co2 ?? settings.co2GramsPerKwh,
  };
  const answer = await ask<ReportAnswer>(options, 'GET', withQuery('/v1/report', { host, ...periodQuery(options) }));
  const report = { ...answer, factors, ...(await import('../tools/report/wording.ts')).worthOf(answer, factors) };

  if (html !== undefined) writeOutputFile(html, (await import('../tools/report/html.ts')).reportHtml(report));
  if (options.csv) process.stdout.write((await import('../tools/report/csv.ts')).reportCsv(report));
  else print(options, report, (await import('../tools/report/text.ts')).reportText);
}

export function reportCommand(): Command {
  const examples = [
    'wattmesh report --since 7d --price 0.22 --currency EUR --co2 380',
    'wattmesh report --since 2026-05 --until 2026-05 --html may.html',
    'wattmesh report --csv > saving.csv',
  ];
  const exitCodes = { 0: 'it gave a report, even one that says "not enough data"', ...NOT_ANSWERED };
  return withClientOptions(withHelp(new Command('report'), examples, exitCodes))
    .summary('show the energy saved, with its confidence interval')
    .description(
      'Show the CPU package energy that was used and saved, with a 95% interval, its cost and CO2, and the time within objective. A saving is stated only where verification has measured it.',
    )
    .option(
      '--since <time>',
      'such as 24h, 7d, yesterday, 2026-05 or 2026-05-31T08:00 (default: 30 days before the end)',
    )
    .option('--until <time>', 'in the same forms; a day or a month is included whole (default: now)')
    .option('--host <name>', 'only this host')
    .option('--price <amount>', 'of a kWh (default: report.pricePerKwh)', numberFrom(0, MOST_PRICE_PER_KWH))
    .option('--currency <code>', 'of that price (default: report.currency)', currency)
    .option('--co2 <grams>', 'for a kWh (default: report.co2GramsPerKwh)', numberFrom(0, MOST_CO2_GRAMS_PER_KWH))
    .addOption(new Option('--csv', 'print CSV').conflicts('json'))
    .option('--html <file>', 'also write one page that needs no network')
    .action(run);
}
