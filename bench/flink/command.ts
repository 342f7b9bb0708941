// What the demo and the benchmark share as commands.
import fs from 'node:fs';
import { Command, InvalidArgumentError, Option } from 'commander';
import { jsonOption } from '../../node/cli/options.ts';
import { formatDuration, parseDurationMs } from '../../node/config/fields.ts';
import { readCpuCurve } from '../../node/config/csv/cpu-curve-file.ts';
import { UserError, codeOf } from '../../node/model/errors.ts';
import { XEON_4316 } from '../../node/model/cpus.ts';
import { programFile } from '../../node/sim/rig/agent-process.ts';
import { REFERENCE_JOBS } from './reference-jobs.ts';
import type { TestbedOptions } from './site.ts';

const NEEDS = `
It needs Linux, root (for cgroups of its own, which it removes), a JDK of version 17 or later, and Maven, which
fetches Flink. Everything listens on loopback. Throughput and delay are Flink's own; the watts are modelled.`;

export interface CommonOptions {
  readonly cpu?: string;
  readonly json?: boolean;
}

export function durationOption(flags: string, description: string, byDefault: string | null, leastMs: number): Option {
  const parse = (text: string): number => {
    const ms = parseDurationMs(text);
    if (ms !== null && ms >= leastMs) return ms;
    throw new InvalidArgumentError(`Give a duration with its unit, of ${formatDuration(leastMs)} or more.`);
  };
  const option = new Option(flags, description).argParser(parse);
  return byDefault === null ? option : option.default(parse(byDefault), byDefault);
}

export function jobOption(flags: string, description: string): Option {
  return new Option(flags, description).choices(REFERENCE_JOBS.map(({ name }) => name));
}

export function testbedCommand(name: string, description: string): Command {
  return new Command(name)
    .description(description)
    .option('--cpu <file>', "a speed,watts CSV of the hosts' CPU (default: a Xeon 4316)")
    .addOption(jsonOption())
    .addHelpText('after', NEEDS);
}

export function makeFolder(dir: string): void {
  try {
    fs.mkdirSync(dir, { recursive: true });
  } catch (error) {
    throw new UserError(`Cannot make the folder ${dir} (${codeOf(error) ?? 'failed'})`, 'Choose another for --out');
  }
}

/** Runs `main` so that Ctrl-C, a hang-up or a closed pipe unwinds it, instead of ending the process on the spot. */
export async function runUnwinding(
  { cpu, json }: CommonOptions,
  main: (options: TestbedOptions) => Promise<void>,
): Promise<void> {
  const interrupt = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => interrupt.abort());
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => interrupt.abort());
  try {
    // Without the built agent, it is better to fail before Flink starts.
    programFile();
    const say = json ? console.error : console.log;
    await main({ cpu: cpu === undefined ? XEON_4316 : readCpuCurve(cpu), say, signal: interrupt.signal });
  } catch (error) {
    if (!interrupt.signal.aborted && !(error instanceof UserError)) throw error;
    console.error(interrupt.signal.aborted ? 'Interrupted.' : (error as UserError).message);
    process.exitCode = interrupt.signal.aborted ? 130 : 1;
  }
}
