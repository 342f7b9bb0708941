import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { Command } from 'commander';
import { codeOf, messageOf, UserError } from '../model/errors.ts';
import { print } from './client.ts';
import { withHelp } from './help.ts';
import { jsonOption } from './options.ts';

const SECRET_BYTES = 32;

function writeSecret(file: string, secret: string): void {
  try {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, `${secret}\n`, { mode: 0o600, flag: 'wx' });
  } catch (error) {
    if (fs.existsSync(file))
      throw new UserError(`${file} exists and was left as it is`, 'Remove it first, or name another file');
    throw new UserError(
      `${file} cannot be written (${codeOf(error) ?? messageOf(error)})`,
      'Run as root, or name another file',
    );
  }
}

export function keygenCommand(): Command {
  const examples = ['wattmesh keygen /etc/wattmesh/secret'];
  const exitCodes = { 1: 'the file exists, or cannot be written' };
  return withHelp(new Command('keygen'), examples, exitCodes)
    .description('make a secret for mesh.secretFile or a token for http.tokenFile')
    .argument('[file]', 'a new file that only its owner can read (default: standard output)')
    .addOption(jsonOption())
    .action((file: string | undefined, options: { json?: boolean }) => {
      const secret = randomBytes(SECRET_BYTES).toString('hex');
      if (file === undefined) {
        print(options, { secret }, () => secret);
        return;
      }
      writeSecret(file, secret);
      print(options, { file }, () => `Wrote ${file}. Copy it to every host.`);
    });
}
