import { Command, Option } from 'commander';
import { print } from '../runtime/print.ts';
import { withHelp } from './help.ts';
import { configOption, jsonOption } from './options.ts';

interface DoctorOptions {
  readonly config: string;
  readonly probe?: true;
  readonly wait?: string;
  readonly json?: true;
}

export function waitOption(): Option {
  const description = "how long to wait for a source's first reading (default: 8s, and two of Flink's refreshes)";
  return new Option('--wait <duration>', description);
}

export function doctorCommand(): Command {
  const examples = ['wattmesh doctor --probe'];
  const exitCodes = {
    0: 'there is no problem, or there are only warnings',
    1: 'a check found an error, or the configuration is wrong',
  };
  return withHelp(new Command('doctor'), examples, exitCodes)
    .summary('check that this host can measure, cap and reach its sources and peers')
    .description(
      'Check the driver, permissions, governor, competing daemons, each source, the peers and the clock, and give ' +
        'a remedy for each problem. Nothing is written.',
    )
    .addOption(configOption())
    .option('--probe', 'write the present limits back, to learn whether the firmware has locked them')
    .addOption(waitOption())
    .addOption(jsonOption())
    .action(async ({ config, probe, wait, json }: DoctorOptions) => {
      const { loadConfig } = await import('../config/load.ts');
      const { examine, formatReport } = await import('../tools/doctor/examine.ts');
      const { waitingAtTerminal } = await import('../tools/doctor/patience.ts');
      const waiting = waitingAtTerminal(wait);
      const report = await examine(loadConfig(config), { probe: probe ?? false, ...waiting });
      print({ json }, report, formatReport);
      if (report.problems.some(({ severity }) => severity === 'error')) process.exitCode = 1;
    });
}
