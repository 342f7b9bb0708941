import { Command } from 'commander';
import { SettingError, UserError } from '../model/errors.ts';
import { configOption } from './options.ts';

/** The limits are back first, so nothing that is still stopping after this long is worth waiting for. */
const STOP_TIMEOUT_MS = 4000;

function nextStopSignal(): Promise<string> {
  return new Promise((resolve) => {
    for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, resolve);
  });
}

async function runAgent(file: string): Promise<never> {
  // Unhandled, this signal opens Node's debugger, through which any local user could act as root.
  process.on('SIGUSR1', () => undefined);
  const stopSignal = nextStopSignal();
  const { loadConfig } = await import('../config/load.ts');
  const config = loadConfig(file);
  const [{ createLog }, { startAgent }] = await Promise.all([import('../runtime/log.ts'), import('../agent/agent.ts')]);
  const log = createLog(config.logLevel);
  const agent = await startAgent(config, log).catch((error: unknown) => {
    throw error instanceof SettingError ? new UserError(`${file}: ${error.message}`) : error;
  });

  log.info({ signal: await stopSignal }, 'stopping');
  await Promise.race([agent.stop(), new Promise((resolve) => setTimeout(resolve, STOP_TIMEOUT_MS))]);
  process.exit(0);
}

export function agentCommand(): Command {
  return new Command('agent')
    .description('run the agent on this host, until SIGTERM or SIGINT')
    .addOption(configOption())
    .action(({ config }: { config: string }) => runAgent(config));
}
