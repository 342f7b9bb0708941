import type { Command } from 'commander';

export interface Manual {
  /** Whole command lines, each of which may end in a `# comment`. */
  readonly examples: readonly string[];
  /** What each exit code means. 0 and 1 are always there. */
  readonly exitCodes: Readonly<Record<number, string>>;
}

const USUAL_EXIT_CODES = { 0: 'it did its work', 1: 'it did not; the cause is on standard error' };

/** For work that runs under `interruptible`. */
export const INTERRUPTED = { 130: 'Ctrl-C ended it; another signal gives 128 plus its number' };
/** For a command that reads from an agent, and for one that changes something through it. */
export const NOT_ANSWERED = { 1: 'no agent answered, or an argument was wrong' };
export const NOT_CHANGED = { 1: 'no agent answered, it refused, or no leader confirmed the change' };

const manuals = new WeakMap<Command, Manual>();

/** Adds examples and exit codes to the command's `--help` and to docs/reference/commands.md. Every command needs it. */
export function withHelp(command: Command, examples: Manual['examples'], exitCodes: Manual['exitCodes'] = {}): Command {
  const manual = { examples, exitCodes: { ...USUAL_EXIT_CODES, ...exitCodes } };
  manuals.set(command, manual);
  const codes = Object.entries(manual.exitCodes).map(([code, meaning]) => `${code.padEnd(3)}  ${meaning}`);
  const section = (title: string, lines: readonly string[]): string => `\n${[title, ...lines].join('\n  ')}`;
  return command.addHelpText('after', `${section('Examples:', examples)}\n${section('Exit codes:', codes)}`);
}

export function manualOf(command: Command): Manual | undefined {
  return manuals.get(command);
}
