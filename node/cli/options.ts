import { Option } from 'commander';

export const DEFAULT_CONFIG_FILE = '/etc/wattmesh/wattmesh.yaml';

export function configOption(): Option {
  return new Option('-c, --config <file>', "the agent's configuration")
    .default(DEFAULT_CONFIG_FILE)
    .env('WATTMESH_CONFIG');
}

export function jsonOption(): Option {
  return new Option('--json', 'print JSON');
}
