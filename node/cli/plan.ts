import { Command, InvalidArgumentError, Option } from 'commander';
import type { Weights } from '../control/placement/resource-aware.ts';
import { MAX_RATE, MAX_SLOTS_PER_HOST } from '../model/limits.ts';
import type { PlanFlags } from '../tools/plan/run.ts';
import { ask, withClientOptions } from './client.ts';
import { withHelp } from './help.ts';
import { durationMs, listOf, numberFrom, share, valueOption, wholeNumber } from './values.ts';

function weights(text: string): Weights {
  const [cpu, memory, network, more] = listOf(numberFrom(0, 1000))(text);
  if (cpu !== undefined && memory !== undefined && network !== undefined && more === undefined)
    return { cpu, memory, network };
  throw new InvalidArgumentError('Expected three numbers, for CPU, memory and network, such as 1,1,0.5.');
}

export function planCommand(): Command {
  const examples = [
    'wattmesh plan config/plan.yaml --rate 50000',
    'wattmesh plan --flink http://jobmanager:8081 --job clicks',
  ];
  const exitCodes = { 1: 'an input is wrong or out of reach, or no plan can be made' };
  const command = withHelp(new Command('plan'), examples, exitCodes)
    .summary('work out the threads, slots and hosts that a rate needs')
    .description(
      "From a job's graph and a target rate, print each operator's threads, the slots, and a placement. With the " +
        "hosts' power curves it says when spreading pays and which hosts could be switched off. It changes nothing.",
    )
    .argument('[file]', 'the graph and the hosts, in YAML')
    .option('--flink [url]', 'measure a running job instead (default: the Flink source in --config)')
    .option('--job <name>', "the job's name, or its id in Flink")
    .addOption(valueOption('--measure <time>', 'how long to measure it', durationMs(1000, 3_600_000), '20s'))
    .option('--save <file>', 'write what was measured as a plan file')
    .option('--force', 'overwrite that file')
    .addOption(
      valueOption(
        '--rate <records>',
        "records a second (default: the file's, or the measured)",
        numberFrom(0.001, MAX_RATE),
      ),
    )
    .addOption(valueOption('--utilisation <percent>', 'how busy a thread may be', share(5, 100), '100%'))
    .addOption(
      new Option('--allocation <method>', 'default: model if a profile has several rows').choices(['linear', 'model']),
    )
    .addOption(
      new Option('--placement <method>', 'default: least-power given curves, else resource-aware').choices([
        'round-robin',
        'resource-aware',
        'least-power',
      ]),
    )
    .addOption(valueOption('--weights <cpu,memory,network>', 'for resource-aware', weights, '1,1,1'))
    .addOption(valueOption('--slots-per-host <count>', 'where none are given', wholeNumber(1, MAX_SLOTS_PER_HOST), '4'))
    .option('--learned', "take the hosts' curves from an agent; --agent implies it");
  return withClientOptions(command).action(async (file: string | undefined, flags: PlanFlags) => {
    const { runPlan } = await import('../tools/plan/run.ts');
    await runPlan(file, flags, () => ask(flags, 'GET', '/v1/cache'));
  });
}
