import { Command } from 'commander';
import type { SweepFlags } from '../tools/sweep/run.ts';
import { INTERRUPTED, withHelp } from './help.ts';
import { interruptible } from './interruptible.ts';
import { configOption, jsonOption } from './options.ts';
import { durationMs, share, valueOption } from './values.ts';

export function sweepCommand(): Command {
  const examples = ['wattmesh sweep --burn --out cpu-curve.csv'];
  const exitCodes = { 0: 'the curve is written', 1: 'it could not start, or ended with no curve', ...INTERRUPTED };
  return withHelp(new Command('sweep'), examples, exitCodes)
    .summary("measure this host's throughput per watt at falling caps")
    .description(
      "Lower this host's cap step by step under full load, report throughput per watt and the best cap, and write " +
        'the curve that `wattmesh simulate` reads. It sets caps whatever control.mode says, and asks first. Stop the agent before.',
    )
    .addOption(configOption())
    .option('-o, --out <file>', 'where to write the curve', 'cpu-curve.csv')
    .option('--force', 'overwrite that file')
    .option('--burn', 'load every core with a built-in loop, instead of measuring the job')
    .addOption(valueOption('--step <percent>', 'each step, of the uncapped power', share(1, 50), '5%'))
    .addOption(valueOption('--until <percent>', 'the lowest throughput to go for', share(5, 95), '25%'))
    .addOption(valueOption('--settle <time>', 'the wait after each step', durationMs(0, 600_000), '5s'))
    .addOption(valueOption('--measure <time>', 'the time measured at each step', durationMs(500, 3_600_000), '10s'))
    .option('-y, --yes', 'do not ask')
    .addOption(jsonOption())
    .action(async (flags: SweepFlags) => {
      const [{ loadConfig, withOrigin }, { runSweep }] = await Promise.all([
        import('../config/load.ts'),
        import('../tools/sweep/run.ts'),
      ]);
      const config = loadConfig(flags.config);
      await interruptible((signal) => runSweep(config, flags, signal)).catch((error: unknown) => {
        throw withOrigin(error, flags.config);
      });
    });
}
