// Which TaskManagers run on this host.
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import type { FlinkConfig } from '../../config/flink.ts';
import { interfaces } from '../../mesh/addresses.ts';
import { HOST_MARK, escapePattern } from '../../metrics/host-name.ts';
import type { SourceContext } from '../../metrics/source.ts';
import { SettingError, codeOf, messageOf } from '../../model/errors.ts';
import type { TaskManager } from './client.ts';

type Test = (taskManager: TaskManager) => boolean;
export type SelectLocal = (all: readonly TaskManager[]) => TaskManager[];

const familyOf = (address: string): net.IPVersion => (net.isIPv6(address) ? 'ipv6' : 'ipv4');
const isLoopback = (address: string): boolean => /^(localhost|127\.[\d.]+|\[?::1\]?)$/.test(address);

function subnetTest(subnet: string, key: string): Test {
  const [network = '', bits] = subnet.split('/');
  const addresses = new net.BlockList();
  try {
    addresses.addSubnet(network, Number(bits), familyOf(network));
  } catch {
    throw new SettingError(key, `${subnet} is not a subnet`, 'Write it like 10.244.3.0/24');
  }
  return ({ address }) => addresses.check(address, familyOf(address));
}

function patternTest(pattern: string, host: string, key: string): Test {
  if (/^[\da-f.:]+\/\d+$/i.test(pattern)) return subnetTest(pattern, key);
  const parts = pattern.split(HOST_MARK).map((part) => part.split('*').map(escapePattern).join('.*'));
  const expression = new RegExp(`^${parts.join(escapePattern(host))}$`, 'i');
  return ({ id, address }) => expression.test(id) || expression.test(address);
}

/** The kubelet names each pod's folder NAMESPACE_POD_UID. A TaskManager has its pod's name as its id or host name. */
function podTest(podLogDir: string, key: string): Test {
  try {
    const pods = new Set(fs.readdirSync(podLogDir).map((folder) => folder.split('_')[1]));
    return ({ id, address }) => pods.has(id) || pods.has(address.split('.')[0]);
  } catch (error) {
    const cause = `cannot list ${podLogDir} (${codeOf(error) ?? messageOf(error)})`;
    throw new SettingError(key, cause, "Name the kubelet's folder of pod logs, and mount it if the agent is in a pod");
  }
}

function ownNameTest(host: string, url: string): Test {
  const names = [host, os.hostname()].map((name) => name.toLowerCase());
  const addresses = interfaces().map(({ address }) => address);
  return ({ id, address }) => {
    if (id === host) return true;
    // A TaskManager on loopback shares the JobManager's machine, which need not be this one.
    if (isLoopback(address)) return isLoopback(new URL(url).hostname);
    if (net.isIP(address) !== 0) return addresses.includes(address) || names.includes(address);
    const name = address.toLowerCase();
    return names.some((own) => own === name || name.startsWith(`${own}.`) || own.startsWith(`${name}.`));
  };
}

/** Throws a SettingError for a subnet or a folder that cannot be used. */
export function localTaskManagers(
  { taskManagers, podLogDir, url }: Pick<FlinkConfig, 'taskManagers' | 'podLogDir' | 'url'>,
  { host, key }: Pick<SourceContext, 'host' | 'key'>,
): SelectLocal {
  const isMap = typeof taskManagers === 'object' && !Array.isArray(taskManagers);
  const own = isMap ? new Map(Object.entries(taskManagers)).get(host) : taskManagers;
  const patterns = [own ?? []].flat().map((pattern) => patternTest(pattern, host, `${key}.taskManagers`));
  // Pods and addresses come and go, so these are looked up anew each time.
  const tests = (): Test[] => {
    if (podLogDir !== undefined) return [...patterns, podTest(podLogDir, `${key}.podLogDir`)];
    return taskManagers === undefined ? [ownNameTest(host, url)] : patterns;
  };
  tests();
  return (all) => {
    const current = tests();
    return all.filter((taskManager) => current.some((isLocal) => isLocal(taskManager)));
  };
}
