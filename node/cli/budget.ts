import { Command } from 'commander';
import type { BudgetAnswer, BudgetChangeAnswer as Answer } from '../api/answers.ts';
import { MAX_WATTS } from '../model/bounds.ts';
import { UserError } from '../model/errors.ts';
import { print } from '../runtime/print.ts';
import { ask, withClientOptions, type ClientOptions } from './client.ts';
import { NOT_CHANGED, withHelp } from './help.ts';
import { printable } from '../runtime/table.ts';

/** `900`, `900W` or `1.2kW`; null for `off`. */
export function parseWatts(text: string): number | null {
  if (text === 'off') return null;
  const [, amount, kilo] = /^(\d+(?:\.\d+)?) ?(?:(k)?W)?$/i.exec(text) ?? [];
  const watts = Number(amount) * (kilo ? 1000 : 1);
  if (watts > 0 && watts <= MAX_WATTS) return watts;
  throw new UserError(
    `${printable(text)} is not a number of watts up to ${MAX_WATTS}`,
    'Write it as 900, 1.2kW or off',
  );
}

export function formatBudget({
  watts,
  fileWatts,
  source,
  reservedWatts,
  shortfallWatts,
  breach,
}: BudgetAnswer): string {
  const origin = source === 'live' ? ', set while running' : '';
  const file = watts === fileWatts ? '' : ` This host's file says ${fileWatts === null ? 'none' : `${fileWatts} W`}.`;
  return [
    `Budget: ${watts === null ? 'none' : `${watts} W`}${origin}.${file}`,
    breach === null && reservedWatts !== null ? `The limits add up to at most ${reservedWatts} W.` : '',
    breach === null ? '' : printable(`NOT KEPT: ${breach}.`),
    shortfallWatts ? `The jobs need an estimated ${shortfallWatts} W more.` : '',
  ]
    .filter((line) => line !== '')
    .join('\n');
}

export function budgetCommand(): Command {
  const examples = ['wattmesh budget', 'wattmesh budget 1.2kW', 'wattmesh budget --reset'];
  return withClientOptions(withHelp(new Command('budget'), examples, NOT_CHANGED), { changes: true })
    .summary("show or change the cluster's power budget")
    .description(
      'Show or change the most that the limits of all CPU packages may add up to. A change outranks control.budgetWatts, and lasts until --reset.',
    )
    .argument('[watts]', 'such as 900 or 1.2kW; `off` for no budget')
    .option('--reset', 'go back to control.budgetWatts')
    .action(async (text: string | undefined, options: ClientOptions & { reset?: true }) => {
      if (text !== undefined && options.reset) throw new UserError('--reset takes no watts', 'Give one or the other');
      const body = text === undefined ? options.reset && { reset: true } : { watts: parseWatts(text) };
      const { budget } = await (body
        ? ask<Answer>(options, 'POST', '/v1/budget', body)
        : ask<Answer>(options, 'GET', '/v1/status'));
      const next =
        body && budget?.breach ? '\nHosts follow within 3 intervals; `wattmesh budget` shows when they have.' : '';
      print(options, { budget }, () => (budget ? formatBudget(budget) + next : 'There is no budget.'));
    });
}
