import fs from 'node:fs';
import path from 'node:path';
import { codeOf, messageOf, UserError } from '../model/errors.ts';

function cannotWrite(file: string, why: string): UserError {
  return new UserError(`${file} cannot be written (${why})`, 'Choose another file');
}

/** Fails before long work does, and keeps its inputs from being overwritten. */
export function checkOutputFile(file: string, inputs: readonly string[]): void {
  try {
    const stats = fs.statSync(file, { throwIfNoEntry: false });
    if (stats?.isDirectory()) throw new Error('it is a folder');
    const isSame = (input: string): boolean => fs.existsSync(input) && fs.realpathSync(input) === fs.realpathSync(file);
    if (stats && inputs.some(isSame)) throw new Error('this command reads it');
    fs.accessSync(stats ? file : path.dirname(file), fs.constants.W_OK);
  } catch (error) {
    throw cannotWrite(file, codeOf(error) === 'ENOENT' ? 'its folder does not exist' : messageOf(error));
  }
}

export function writeOutputFile(file: string, text: string): void {
  try {
    fs.writeFileSync(file, text);
  } catch (error) {
    throw cannotWrite(file, messageOf(error));
  }
}
