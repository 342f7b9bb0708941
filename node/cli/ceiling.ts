import { Command } from 'commander';
import type { CeilingAnswer } from '../api/answers.ts';
import { parseWatts } from './budget.ts';
import { print } from '../runtime/print.ts';
import { ask, withClientOptions, type ClientOptions } from './client.ts';
import { withHelp } from './help.ts';
import { printable } from '../runtime/table.ts';

function formatCeiling({ host, watts, inForceWatts, problem }: CeilingAnswer): string {
  const battery = inForceWatts === watts ? '' : ` On battery, it keeps to ${inForceWatts ?? 0} W.`;
  const note = problem === null ? '' : ` But ${problem}.`;
  return printable(`${host} has ${watts === null ? 'no ceiling' : `a ceiling of ${watts} W`}.${battery}${note}`);
}

export function ceilingCommand(): Command {
  const examples = ['wattmesh ceiling 60', 'wattmesh ceiling off'];
  const exitCodes = { 1: 'no agent answered, or it refused' };
  return withClientOptions(withHelp(new Command('ceiling'), examples, exitCodes), { changes: true })
    .summary("show or change one host's power ceiling")
    .description(
      'Show or change the ceiling of the host whose agent is asked. It needs no leader, and holds through a pause, a crash and a restart.',
    )
    .argument('[watts]', 'such as 60; `off` lifts it')
    .action(async (text: string | undefined, options: ClientOptions) => {
      const body = text === undefined ? undefined : { watts: parseWatts(text) };
      print(options, await ask<CeilingAnswer>(options, body ? 'POST' : 'GET', '/v1/ceiling', body), formatCeiling);
    });
}
