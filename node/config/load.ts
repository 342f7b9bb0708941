import path from 'node:path';
import { readTextFile } from '../runtime/text-file.ts';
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
export function parseConfig(text: string, file: string): Config {
  const config = parseChecked(configSchema, text, file);
  resolvePaths(config, path.dirname(file));
  return config;
}

export function loadConfig(file: string): Config {
  return parseConfig(readTextFile(file, 'configuration', MAX_YAML_BYTES), file);
}
