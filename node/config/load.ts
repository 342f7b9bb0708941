import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { SettingError, UserError } from '../model/errors.ts';
import { readTextFile } from '../runtime/text-file.ts';
import { overridesOf, type Environment } from './environment.ts';
import { configSchema, type Config } from './schema.ts';
import { MAX_YAML_BYTES, parseChecked } from './yaml-file.ts';

const PATH_KEY = /(File|Dir|Root)$/;

function resolvePaths(section: unknown, folder: string): void {
  if (!(section instanceof Object)) return;
  for (const [key, value] of Object.entries(section)) {
    if (typeof value === 'string' && PATH_KEY.test(key)) Reflect.set(section, key, path.resolve(folder, value));
    else resolvePaths(value, folder);
  }
}

/** `file` names the text in errors, and its folder is the base of relative paths. */
export function parseConfig(text: string, file: string, environment: Environment = {}): Config {
  const config = parseChecked(configSchema, text, file, overridesOf(environment));
  resolvePaths(config, path.dirname(file));
  return config;
}

export function loadConfig(file: string): Config {
  return parseConfig(readTextFile(file, 'configuration', MAX_YAML_BYTES), file, process.env);
}

/** An empty file is a valid one, but under a running agent it is more likely one that is being written. */
export function reloadConfig(file: string): Config {
  const text = readTextFile(file, 'configuration', MAX_YAML_BYTES);
  if (text.trim() === '') throw new UserError(`The configuration ${file} is empty`, 'Write it, and reload again');
  return parseConfig(text, file, process.env);
}

export type ClientConfig = Pick<Config, 'http' | 'report'>;

/** Only what a command needs to reach an agent, so that a mistake elsewhere in the file cannot keep it from pausing. */
export function loadClientConfig(file: string, optional: boolean): ClientConfig {
  const { http, report } = configSchema.shape;
  const text = optional && !fs.existsSync(file) ? '' : readTextFile(file, 'configuration', MAX_YAML_BYTES);
  const config = parseChecked(z.object({ http, report }), text, file, overridesOf(process.env));
  resolvePaths(config, path.dirname(file));
  return config;
}

/** Adds to the error of a setting where that setting was made: in `file`, or by a variable. */
export function withOrigin(error: unknown, file: string): unknown {
  if (!(error instanceof SettingError)) return error;
  const override = overridesOf(process.env).find(({ path }) => path.join('.') === error.key.replace(/\[.*/, ''));
  return new UserError(`${override?.origin ?? file}: ${error.message}`);
}
