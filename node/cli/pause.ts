import { Command } from 'commander';
import type { PauseAnswer } from '../api/answers.ts';
import { print } from '../runtime/print.ts';
import { ask, withClientOptions, type ClientOptions } from './client.ts';
import { NOT_CHANGED, withHelp } from './help.ts';
import { printable } from '../runtime/table.ts';

const WITHIN = 'original limits, within any allowance or ceiling';

/** Empty if there are none. An agent of an older release does not say. */
export function formatPausedHosts({ pausedHosts = [] }: Partial<PauseAnswer>): string {
  if (pausedHosts.length === 0) return '';
  const name = pausedHosts.length === 1 ? pausedHosts.join() : 'NAME';
  return printable(`Paused by name: ${pausedHosts.join(', ')}. \`wattmesh resume --host ${name}\` ends that.`);
}

function formatPause(host: string | undefined): string {
  if (host === undefined) return `Paused: every host goes back to its ${WITHIN}. \`wattmesh resume\` ends the pause.`;
  return printable(`Paused: ${host} goes back to its ${WITHIN}. \`wattmesh resume --host ${host}\` ends its pause.`);
}

function formatResume(host: string | undefined, answer: PauseAnswer): string {
  const resumed =
    host === undefined
      ? 'Resumed: hosts in enforce mode set caps again.'
      : answer.paused
        ? `${host} is no longer paused by name, but the whole cluster is. \`wattmesh resume\` ends that.`
        : `Resumed: ${host} sets caps again if it is in enforce mode.`;
  return `${printable(resumed)}\n${formatPausedHosts(answer)}`.trimEnd();
}

function switchCommand(name: 'pause' | 'resume', hostHelp: string, format: typeof formatResume): Command {
  const command = withHelp(new Command(name), [`wattmesh ${name}`, `wattmesh ${name} --host host-2`], NOT_CHANGED);
  return withClientOptions(command.option('--host <name>', hostHelp), { changes: true }).action(
    async ({ host, ...options }: ClientOptions & { host?: string }) => {
      const answer = await (host === undefined
        ? ask<PauseAnswer>(options, 'POST', `/v1/${name}`)
        : ask<PauseAnswer>(options, 'POST', `/v1/${name}-host`, { host }));
      print(options, answer, () => format(host, answer));
    },
  );
}

export function pauseCommand(): Command {
  return switchCommand(
    'pause',
    "only this host and its jobs' scaling, until it is resumed by name",
    formatPause,
  ).description('put the original limits back on every host, or on one, until resumed');
}

export function resumeCommand(): Command {
  return switchCommand('resume', 'a host that was paused by name', formatResume).description(
    'end the pause of the cluster, or of one host',
  );
}
