import type { Diagnosis } from '../../power/driver.ts';

export type CheckTopic =
  'meter' | 'driver' | 'governor' | 'daemons' | 'guardian' | 'journal' | 'files' | 'source' | 'peers' | 'clock';

/** One line of the report. An `error` keeps the agent from doing what it is set to do; a `warning` may. */
export type Check =
  | { readonly check: CheckTopic; readonly severity: 'ok'; readonly message: string }
  | { readonly check: CheckTopic; readonly severity: Severity; readonly message: string; readonly remedy: string };

type Severity = 'warning' | 'error';

export function fine(check: CheckTopic, message: string): Check {
  return { check, severity: 'ok', message };
}

export function flaw(check: CheckTopic, severity: Severity, { cause, remedy }: Diagnosis): Check {
  return { check, severity, message: cause, remedy };
}

/** For an error whose message is a cause and then, as its last sentence, a remedy. */
export function problemOf(message: string): Diagnosis {
  const [, cause, remedy] = /^(.*)\. ([A-Z].*?)\.?$/s.exec(message) ?? [];
  return { cause: cause ?? message, remedy: remedy ?? 'Correct the setting' };
}
