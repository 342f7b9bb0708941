import { Command } from 'commander';
import { messageOf } from '../model/errors.ts';
import { print } from '../runtime/print.ts';
import { withHelp } from './help.ts';
import { configOption, jsonOption } from './options.ts';
import { Reloads } from './reloads.ts';

/** The limits are back first, so nothing that is still stopping after this long is worth waiting for. */
const STOP_TIMEOUT_MS = 4000;

interface AgentOptions {
  readonly config: string;
  readonly check?: true;
  readonly json?: true;
}

function nextStopSignal(): Promise<string> {
  return new Promise((resolve) => {
    for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, resolve);
  });
}

async function runAgent(file: string): Promise<never> {
  // Unhandled, this signal opens Node's debugger, through which any local user could act as root.
  process.on('SIGUSR1', () => undefined);
  const reloads = new Reloads();
  process.on('SIGHUP', () => reloads.ask());
  const stopSignal = nextStopSignal();
  const { createLog, logProcessWarnings } = await import('../runtime/log.ts');
  // Before the settings are read, since the YAML parser has warnings too.
  const log = createLog('info');
  logProcessWarnings(log);
  const { loadConfig, reloadConfig, withOrigin } = await import('../config/load.ts');
  const { mistypedVariables } = await import('../config/environment.ts');
  const config = loadConfig(file);
  log.level = config.logLevel;
  const { startAgent } = await import('../agent/agent.ts');
  for (const warning of mistypedVariables(process.env)) log.warn(warning);
  const agent = await startAgent(config, log).catch((error: unknown) => {
    throw withOrigin(error, file);
  });
  const { settings } = agent;
  settings.watch(() => (log.level = settings.config.logLevel));
  reloads.serve(() =>
    settings.reload(
      () => reloadConfig(file),
      (error) => messageOf(withOrigin(error, file)),
    ),
  );

  log.info({ signal: await stopSignal }, 'stopping');
  reloads.serve(null);
  await Promise.race([agent.stop(), new Promise((resolve) => setTimeout(resolve, STOP_TIMEOUT_MS))]);
  process.exit(0);
}

async function checkSettings(options: AgentOptions): Promise<void> {
  const { checkConfig } = await import('../agent/check-config.ts');
  print(options, await checkConfig(options.config), ({ file, mode, overrides, warnings }) =>
    [
      `${file} is sound, and control.mode is ${mode}.`,
      ...overrides.map(({ variable, setting }) => `${variable} overrides ${setting}.`),
      ...warnings,
    ].join('\n'),
  );
}

export function agentCommand(): Command {
  const examples = ['wattmesh agent --config wattmesh.yaml', 'wattmesh agent --check  # before a reload'];
  const exitCodes = {
    0: 'a signal stopped it, or --check found nothing wrong',
    1: 'it could not start, or a setting is wrong',
  };
  return withHelp(new Command('agent'), examples, exitCodes)
    .summary('run the agent on this host')
    .description(
      'Run the agent on this host, until SIGTERM or SIGINT. SIGHUP reloads its settings. The log is JSON, on standard error.',
    )
    .addOption(configOption())
    .option('--check', 'only check the settings and the files that they name; safe beside a running agent')
    .addOption(jsonOption())
    .action((options: AgentOptions) => (options.check ? checkSettings(options) : runAgent(options.config)));
}
