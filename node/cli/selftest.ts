import { Command } from 'commander';
import { print } from '../runtime/print.ts';
import type { SelftestFlags } from '../tools/selftest/run.ts';
import { INTERRUPTED, withHelp } from './help.ts';
import { interruptible } from './interruptible.ts';
import { configOption, DEFAULT_CONFIG_FILE, jsonOption } from './options.ts';
import { durationMs, valueOption } from './values.ts';

const EXIT_CODES = { passed: 0, failed: 1, incomplete: 2 };

export function selftestCommand(): Command {
  const examples = ['wattmesh selftest', 'wattmesh selftest --yes --json --settle 2s --measure 3s  # a short one'];
  const exitCodes = {
    0: 'every step passed',
    1: 'a step failed, or the test could not start',
    2: 'no step failed, but one was skipped',
    ...INTERRUPTED,
  };
  return withHelp(new Command('selftest'), examples, exitCodes)
    .summary("test that this host's caps work and are undone")
    .description(
      'Load every core, set a mild cap, see that it takes effect, restore it and compare every limit file. Then see ' +
        'that the guardian restores after an agent dies or freezes. The result holds no host name, address or secret. ' +
        'It needs no configuration, sets caps whatever control.mode says, and asks first. Stop the agent before.',
    )
    .addOption(configOption())
    .addOption(valueOption('--settle <time>', 'the wait before each measurement', durationMs(0, 600_000), '30s'))
    .addOption(valueOption('--measure <time>', 'the length of each measurement', durationMs(500, 600_000), '10s'))
    .addOption(valueOption('--lease <time>', 'how long a cap outlasts a freeze', durationMs(3000, 120_000), '10s'))
    .option('-y, --yes', 'do not ask')
    .addOption(jsonOption())
    .action(async (flags: SelftestFlags & { readonly config: string; readonly json?: true }) => {
      const { loadRestoreConfig, withOrigin } = await import('../config/load.ts');
      const { runSelftest } = await import('../tools/selftest/run.ts');
      const { formatResult } = await import('../tools/selftest/result.ts');
      const config = loadRestoreConfig(flags.config, flags.config === DEFAULT_CONFIG_FILE);
      const result = await interruptible((signal) => runSelftest(config, flags, signal)).catch((error: unknown) => {
        throw withOrigin(error, flags.config);
      });
      print(flags, result, formatResult);
      process.exitCode ??= EXIT_CODES[result.outcome];
    });
}
