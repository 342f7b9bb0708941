// Which TaskManagers run on this host.
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import type { FlinkConfig } from '../../config/source-flink.ts';
import { interfaces } from '../../mesh/addresses.ts';
import { HOST_MARK, escapePattern } from '../../metrics/host-name.ts';
import type { SourceContext } from '../../metrics/source.ts';
import { SettingError, codeOf, messageOf } from '../../model/errors.ts';
import type { TaskManager } from './client.ts';

type TaskManagerFilter = (taskManager: TaskManager) => boolean;
export type SelectLocal = (all: readonly TaskManager[]) => TaskManager[];

const familyOf = (address: string): net.IPVersion => (net.isIPv6(address) ? 'ipv6' : 'ipv4');
const isLoopback = (address: string): boolean => /^(localhost|127\.[\d.]+|\[?::1\]?)$/.test(address);

function subnetTest(subnet: string, key: string): TaskManagerFilter {
  const [network = '', bits] = subnet.split('/');
  const addresses = new net.BlockList();
  try {
    addresses.addSubnet(network, Number(bits), familyOf(network));
  } catch {
    throw new SettingError(key, `${subnet} is not a subnet`, 'Write it like 10.244.3.0/24');
  }
  return ({ address }) => addresses.check(address, familyOf(address));
}

/** A `*` beside `$host` must not continue the name: `$host*` on node-1 does not mean node-10. */
function hostBetween(left: string, right: string, host: string): string {
  const [before, after] = [left.endsWith('.*') ? '(?<![a-z\\d])' : '', right.startsWith('.*') ? '(?![a-z\\d])' : ''];
  return before + escapePattern(host) + after;
}

function patternTest(pattern: string, host: string, key: string): TaskManagerFilter {
  if (/^[\da-f.:]+\/\d+$/i.test(pattern)) return subnetTest(pattern, key);
  const parts = pattern.split(HOST_MARK).map((part) => part.split('*').map(escapePattern).join('.*'));
  const expression = new RegExp(
    `^${parts.reduce((left, right) => left + hostBetween(left, right, host) + right)}$`,
    'i',
  );
  return ({ id, address }) => expression.test(id) || expression.test(address);
}

/**
 * A TaskManager has its pod's name as its id, or as the start of its host name. Only a name in the cluster's DNS,
 * POD.SERVICE.NAMESPACE with or without .svc and the domain, also tells the namespace.
 */
function isPod({ id, address }: TaskManager, [namespace, pod]: readonly string[]): boolean {
  const labels = net.isIP(address) === 0 ? address.toLowerCase().split('.') : [];
  const isInClusterDns = labels.length === 3 || labels[3] === 'svc';
  return (id === pod || labels[0] === pod) && (!isInClusterDns || labels[2] === namespace);
}

/** The kubelet names each pod's folder NAMESPACE_POD_UID. */
function podTest(podLogDir: string, key: string): TaskManagerFilter {
  try {
    const pods = fs.readdirSync(podLogDir).map((folder) => folder.split('_'));
    return (taskManager) => pods.some((pod) => pod.length > 1 && isPod(taskManager, pod));
  } catch (error) {
    const cause = `cannot list ${podLogDir} (${codeOf(error) ?? messageOf(error)})`;
    throw new SettingError(key, cause, "Name the kubelet's folder of pod logs, and mount it if the agent is in a pod");
  }
}

/** A name without a domain matches the same name with one, unless this host is known to have another domain. */
function isOwnName(name: string, names: readonly string[]): boolean {
  if (names.includes(name)) return true;
  const [first, ...domain] = name.split('.');
  const namesakes = names.filter((own) => net.isIP(own) === 0 && own.split('.')[0] === first);
  if (domain.length === 0) return namesakes.length > 0;
  // A pod's name in the cluster's DNS says nothing of its node.
  return namesakes.length > 0 && namesakes.every((own) => own === first) && !domain.includes('svc');
}

function ownNameTest(host: string, url: string): TaskManagerFilter {
  const names = [host, os.hostname()].map((name) => name.toLowerCase());
  const addresses = interfaces().map(({ address }) => address);
  const isOwn = (address: string): boolean =>
    net.isIP(address) === 0
      ? isOwnName(address.toLowerCase(), names)
      : addresses.includes(address) || names.includes(address);
  const jobManager = new URL(url).hostname.replace(/^\[|\]$/g, '');
  // A TaskManager on loopback shares the JobManager's machine, which need not be this one.
  return ({ id, address }) =>
    id === host || (isLoopback(address) ? isLoopback(jobManager) || isOwn(jobManager) : isOwn(address));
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
  const tests = (): TaskManagerFilter[] => {
    if (podLogDir !== undefined) return [...patterns, podTest(podLogDir, `${key}.podLogDir`)];
    return taskManagers === undefined ? [ownNameTest(host, url)] : patterns;
  };
  tests();
  return (all) => {
    const current = tests();
    return all.filter((taskManager) => current.some((isLocal) => isLocal(taskManager)));
  };
}
