// A command's file holds its flags and help, and imports its work only when it runs, to keep an agent small.
import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };

export function createProgram(): Command {
  return new Command('wattmesh').description(manifest.description).version(manifest.version);
}
