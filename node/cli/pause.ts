import { Command } from 'commander';
import type { PauseAnswer } from '../http/answers.ts';
import { ask, print, withClientOptions, type ClientOptions } from './client.ts';

function switchCommand(name: 'pause' | 'resume', description: string, done: string): Command {
  return withClientOptions(new Command(name), { changes: true })
    .description(description)
    .action(async (options: ClientOptions) => {
      print(options, await ask<PauseAnswer>(options, 'POST', `/v1/${name}`), () => done);
    });
}

export function pauseCommand(): Command {
  const done =
    'Paused: every host goes back to its original limits, within any allowance or ceiling. `wattmesh resume` ends the pause.';
  return switchCommand('pause', 'put the original limits back on every host, until resumed', done);
}

export function resumeCommand(): Command {
  return switchCommand('resume', 'end a pause', 'Resumed: hosts in enforce mode set caps again.');
}
