import { pino, type Logger } from 'pino';

export type Log = Pick<Logger, 'debug' | 'info' | 'warn' | 'error'>;

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;

/** JSON lines on standard error, so that standard output is free for a command's answer. */
export function createLog(level: (typeof LOG_LEVELS)[number]): Logger {
  const destination = pino.destination({ fd: 2, sync: true, maxLength: 1 << 20 });
  // A full disk or a closed pipe under the log must not end the agent.
  destination.on('error', () => undefined);
  const formatters = { level: (label: string) => ({ level: label }) };
  return pino({ level, base: null, timestamp: pino.stdTimeFunctions.isoTime, formatters }, destination);
}

/** Node would print them as plain text, among the lines of JSON. */
export function logProcessWarnings(log: Log): void {
  process.removeAllListeners('warning').on('warning', (warning) => log.warn({ err: warning }, warning.message));
}
