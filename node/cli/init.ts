import { Command, Option } from 'commander';
import type { InitOptions } from '../tools/setup/init.ts';
import { print } from '../runtime/print.ts';
import { waitOption } from './doctor.ts';
import { withHelp } from './help.ts';
import { configOption, DEFAULT_CONFIG_FILE, jsonOption } from './options.ts';

export function initCommand(): Command {
  const examples = [
    'wattmesh init',
    'wattmesh init --yes --join host-1,host-2,host-3 --flink-reporter --max-delay 5s',
    'wattmesh init --yes --flink http://host-1:8081 --max-delay 30s',
  ];
  const exitCodes = {
    0: 'it wrote the files, whatever it found on the host',
    1: 'the file exists or cannot be written, or an answer is wrong',
  };
  return withHelp(new Command('init'), examples, exitCodes)
    .summary('look at this host, and write a configuration and its secrets')
    .description(
      'Write a configuration that observes, with a secret and a token beside it, and say what this host can measure and cap. It asks what the flags leave open. It replaces no file, and uses a secret that is already there.',
    )
    .addOption(configOption())
    .option('--join <hosts>', 'the hosts that found the cluster, with commas between them (default: this host alone)')
    .addOption(new Option('--flink <url>', "a Flink JobManager's address").conflicts('exporter'))
    .addOption(
      new Option('--flink-reporter [url]', "or the Prometheus reporter of each host's TaskManager, which is fresher")
        .preset('http://127.0.0.1:9249/metrics')
        .conflicts(['flink', 'exporter']),
    )
    .option('--exporter <url>', "or a page of Prometheus text with this host's share of a job")
    .option('--processed <series>', "that page's counter of processed records")
    .option('--backlog <series>', 'its gauge of waiting records')
    .option('--job <name>', "the job's name (default: every job on Flink)")
    .option('--max-delay <time>', 'how far the job may fall behind its input (default: 2s)')
    .option('--name <name>', "this agent's name (default: the host name)")
    .option('--data-dir <folder>', 'for what the agent stores', '/var/lib/wattmesh')
    .option('--listen <host:port>', 'for other agents', '0.0.0.0:7400')
    .option('--http-listen <host:port>', 'for the dashboard and the API', '127.0.0.1:7401')
    .addOption(waitOption())
    .option('-y, --yes', 'ask nothing, as without a terminal')
    .addOption(jsonOption())
    .action(async (options: InitOptions) => {
      const { initialise, describeInit } = await import('../tools/setup/init.ts');
      const flag = options.config === DEFAULT_CONFIG_FILE ? '' : ` -c ${options.config}`;
      print(options, await initialise(options), (answer) => describeInit(answer, flag));
    });
}
