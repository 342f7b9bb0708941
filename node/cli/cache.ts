import { Command, Option } from 'commander';
import { withClientOptions } from './client.ts';
import { NOT_ANSWERED, NOT_CHANGED, withHelp } from './help.ts';
import type { ForgetOptions, HostOptions, ImportOptions } from './cache-actions.ts';

const actions = (): Promise<typeof import('./cache-actions.ts')> => import('./cache-actions.ts');

function showCommand(): Command {
  const examples = ['wattmesh cache show', 'wattmesh cache show --host host-2'];
  return withClientOptions(withHelp(new Command('show'), examples, NOT_ANSWERED))
    .description("list the entries in the agent's copy of the cache")
    .option('--host <name>', 'only those of this host, with all their points')
    .action(async (options: HostOptions) => (await actions()).show(options));
}

function forgetCommand(): Command {
  const examples = ['wattmesh cache forget --host host-2', 'wattmesh cache forget --all --job clicks'];
  return withClientOptions(withHelp(new Command('forget'), examples, NOT_CHANGED), { changes: true })
    .description("drop what a host has learned, on every peer and in that host's memory")
    .argument('[host]', 'the same as --host')
    .option('--host <name>', 'the host, running or not')
    .addOption(new Option('--all', 'every host').conflicts('host'))
    .option('--job <name>', 'only the entries that include this job')
    .action(async (host: string | undefined, options: ForgetOptions) => (await actions()).forget(host, options));
}

function exportCommand(): Command {
  const examples = ['wattmesh cache export cache.json', 'wattmesh cache export --host host-2 > host-2.json'];
  return withClientOptions(withHelp(new Command('export'), examples, NOT_ANSWERED))
    .description('write the cache as a JSON file')
    .argument('[file]', 'where to write it (default: standard output)')
    .option('--host <name>', 'only the entries of this host')
    .action(async (file: string | undefined, options: HostOptions) => (await actions()).exportTo(file, options));
}

function importCommand(): Command {
  const examples = ['wattmesh cache import cache.json', 'wattmesh cache import cache.json --host host-2 --to host-9'];
  return withClientOptions(withHelp(new Command('import'), examples, NOT_CHANGED), { changes: true })
    .description('add the entries of an exported file, all or none; their hosts start from them at once')
    .argument('<file>', 'as `wattmesh cache export` wrote it')
    .option('--host <name>', "only the file's entries of this host")
    .option('--to <name>', "give one host's entries to this member, as when a machine is replaced")
    .option('--force', 'even if a host has another CPU, or does not answer')
    .action(async (file: string, options: ImportOptions) => (await actions()).importFrom(file, options));
}

export function cacheCommand(): Command {
  const examples = ['wattmesh cache', 'wattmesh cache forget --host host-2', 'wattmesh cache export cache.json'];
  return withHelp(new Command('cache'), examples)
    .description('show, forget, export or import the curves that hosts have learned')
    .addCommand(showCommand(), { isDefault: true })
    .addCommand(forgetCommand())
    .addCommand(exportCommand())
    .addCommand(importCommand());
}
