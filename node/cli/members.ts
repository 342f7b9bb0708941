import { Command } from 'commander';
import type { MemberAnswer, MembersAnswer } from '../consensus/answers.ts';
import { UserError } from '../model/errors.ts';
import { ask, print, withClientOptions, type ClientOptions } from './client.ts';
import { formatTable, printable, type Column } from './table.ts';

const COLUMNS: Column<MemberAnswer>[] = [
  { title: 'NAME', cell: ({ name }) => name },
  { title: 'ROLE', cell: ({ leader, role }) => (leader ? 'leader' : role) },
  { title: 'ADDRESS', cell: ({ address }) => address },
  { title: 'CONNECTED', cell: ({ connected }) => (connected === null ? '-' : connected ? 'yes' : 'no') },
];

function formatMembers({ self, leader, term, problem, members }: MembersAnswer): string {
  const parts = [printable(`Seen from ${self}: ${leader === null ? 'no leader' : `${leader} leads`} in term ${term}.`)];
  if (problem !== null) parts.push(printable(`Problem: ${problem}.`));
  if (members.length > 0) parts.push(formatTable(COLUMNS, members));
  return parts.join('\n\n');
}

export function membersCommand(): Command {
  return withClientOptions(new Command('members'))
    .description("list the cluster's members, their roles and addresses")
    .action(async (options: ClientOptions) => {
      print(options, await ask<MembersAnswer>(options, 'GET', '/v1/members'), formatMembers);
    });
}

export function removeCommand(): Command {
  return withClientOptions(new Command('remove'), { changes: true })
    .description('remove a member, running or not, from the cluster')
    .argument('<name>', 'as `wattmesh members` shows it')
    .addHelpText('after', '\nAn agent that is still running lifts its cap and stays out until it is restarted.')
    .action(async (name: string, options: ClientOptions) => {
      const answer = await ask<MembersAnswer>(options, 'POST', `/v1/members/${encodeURIComponent(name)}/remove`);
      print(options, answer, () => printable(`Removed ${name}. If its agent starts again, it joins again.`));
    });
}

export function stepDownCommand(): Command {
  return withClientOptions(new Command('step-down'), { changes: true })
    .description('make the leader hand over to another voter')
    .option('--to <name>', 'the voter that should lead (default: the one that is most up to date)')
    .action(async (options: ClientOptions & { to?: string }) => {
      const answer = await ask<MembersAnswer>(options, 'POST', '/v1/step-down', { to: options.to });
      print(options, answer, ({ leader, term }) => printable(`${leader ?? 'Nobody'} leads in term ${term}.`));
    });
}

const RECOVER_HELP = `
The running agent that is asked becomes the only voter, and keeps all that it knows. The other
members drop their logs and copy its log. It refuses if there is a leader, or if a member that it
can reach knows more.`;

export function recoverCommand(): Command {
  return withClientOptions(new Command('recover'), { changes: true })
    .description('rebuild the cluster around one agent, after most voters are lost for good')
    .option('--yes', 'confirm that the missing voters are gone, and not merely out of reach')
    .addHelpText('after', RECOVER_HELP)
    .action(async (options: ClientOptions & { yes?: boolean }) => {
      if (!options.yes) {
        const risk = 'Recovery loses what only the missing voters knew, and splits the cluster if they still run';
        throw new UserError(risk, 'If they are gone for good, repeat the command with --yes');
      }
      const answer = await ask<MembersAnswer>(options, 'POST', '/v1/recover');
      const next = 'Recovered. Remove each member that is gone with `wattmesh remove NAME`.';
      print(options, answer, () => `${formatMembers(answer)}\n\n${next}`);
    });
}
