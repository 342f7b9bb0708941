import readline from 'node:readline';
import { UserError } from '../model/errors.ts';

/** Asks at the terminal before a command changes limits. Rejects unless the answer is yes. */
export async function confirm(warning: string, signal: AbortSignal): Promise<void> {
  if (!process.stdin.isTTY) throw new UserError(warning, 'Add --yes to agree');
  const terminal = readline.createInterface({ input: process.stdin, output: process.stderr, signal });
  const answer = await new Promise<string>((resolve) => {
    terminal.once('close', () => resolve('')).question(`${warning}. Go on? [y/N] `, resolve);
  });
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new UserError('No limit was changed.');
}
