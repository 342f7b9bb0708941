import { Command } from 'commander';
import { UserError } from '../model/errors.ts';
import type { Restored } from '../power/restore.ts';
import { print } from '../runtime/print.ts';
import { withHelp } from './help.ts';
import { configOption, DEFAULT_CONFIG_FILE, jsonOption } from './options.ts';

interface RestoreOptions {
  readonly config: string;
  readonly discard?: true;
  readonly unbound?: true;
  readonly json?: true;
}

function describe({ file, original, found, outcome, error }: Restored): string {
  const details: Record<Restored['outcome'], string> = {
    restored: `restored from ${found ?? 'an unknown value'} to ${original}`,
    unchanged: `already ${original}`,
    left: `left at ${found ?? ''}, which something else wrote`,
    gone: 'no longer exists',
    offline: `cannot be set to ${original} until its CPUs are online`,
    failed: `could not be set to ${original} (${error ?? ''})`,
  };
  return `${file}: ${details[outcome]}`;
}

export function restoreCommand(): Command {
  const examples = ['wattmesh restore'];
  const exitCodes = {
    0: 'the limits are back, or were already',
    1: 'an agent is running, or a cap may be left in force',
  };
  return withHelp(new Command('restore'), examples, exitCodes)
    .summary('put back the power limits that a crashed agent left')
    .description(
      'Put back the original power limits from the journal, after an agent and its guardian both died. ' +
        'It refuses while an agent holds the data folder: stop that agent, or use `wattmesh pause`.',
    )
    .addOption(configOption())
    .option('--discard', 'set aside a journal that is damaged or cannot be applied; the present limits then stand')
    .option('--unbound', 'forget the allowance and the ceiling, which otherwise stay; the budget may then be exceeded')
    .addOption(jsonOption())
    .action(async ({ config, discard, unbound, json }: RestoreOptions) => {
      const { loadRestoreConfig, withOrigin } = await import('../config/load.ts');
      const { restoreBounds, restoreLimits } = await import('../tools/restore-limits.ts');
      const settings = loadRestoreConfig(config, config === DEFAULT_CONFIG_FILE);
      const blame = (error: unknown): never => {
        throw withOrigin(error, config);
      };
      const boundWatts = unbound ? null : await restoreBounds(settings).catch(blame);
      if (boundWatts !== null) {
        const text = `The limits are at this host's allowance or ceiling, ${boundWatts} W. --unbound lifts that too.`;
        print({ json }, { outcome: 'bound', boundWatts, limits: [] }, () => text);
        return;
      }
      const recovery = await restoreLimits(settings, { discard, unbound }).catch(blame);
      const { kind, limits } = recovery;
      const lines = limits.map(describe);
      if (kind === 'done' && lines.length === 0)
        lines.push(`Nothing to restore: ${settings.dataDir} records no cap in force.`);
      if (kind === 'discarded') lines.push('The journal is set aside; the present limits are the originals.');
      if (json || lines.length > 0) print({ json }, { outcome: kind, limits }, () => lines.join('\n'));
      if (recovery.kind === 'stuck') throw new UserError(recovery.cause, recovery.remedy);
    });
}
