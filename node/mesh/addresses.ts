import dgram from 'node:dgram';
import dns from 'node:dns/promises';
import { once } from 'node:events';
import net from 'node:net';
import os from 'node:os';
import type { HostPort } from '../config/fields.ts';
import type { MeshConfig } from '../config/mesh.ts';

const LOOKUP_LIMIT_MS = 3000;

/** The IP addresses of a host, sorted so that every agent sees one order; none if the name does not resolve in time. */
export type Resolver = (host: string) => Promise<string[]>;

/** Keeps to one family, or a host that has both kinds of address would count as two. */
export function systemResolver(listen: HostPort): Resolver {
  const family = net.isIPv6(listen.host) ? 6 : 4;
  return async (host) => {
    if (net.isIP(host) !== 0) return [host];
    const late = once(AbortSignal.timeout(LOOKUP_LIMIT_MS), 'abort').then(() => []);
    const found = await Promise.race([dns.lookup(host, { all: true }).catch(() => []), late]);
    const preferred = found.filter((each) => each.family === family);
    return [...new Set((preferred.length > 0 ? preferred : found).map((each) => each.address))].sort();
  };
}

const isWildcard = (host: string): boolean => host === '0.0.0.0' || host === '::';

export function interfaces(): os.NetworkInterfaceInfo[] {
  try {
    return Object.values(os.networkInterfaces()).flatMap((list) => list ?? []);
  } catch {
    // A sandbox may deny the netlink socket that lists them.
    return [];
  }
}

/** Whether dialling `target` can only reach the socket bound to `bound`. Both hold IP addresses. */
export function reaches(target: HostPort, bound: HostPort): boolean {
  if (target.port !== bound.port) return false;
  if (!isWildcard(bound.host)) return target.host === bound.host;
  return target.host.startsWith('127.') || interfaces().some(({ address }) => address === target.host);
}

/** Where others should dial this agent: as configured, as `join` names it, or on the route to its first peer. */
export async function advertisedAddress(config: MeshConfig, bound: HostPort, resolve: Resolver): Promise<HostPort> {
  if (config.advertise !== undefined) return config.advertise;
  if (!isWildcard(bound.host)) return config.listen;

  const { port } = bound;
  const entries = await Promise.all(config.join.map(async (entry) => ({ entry, hosts: await resolve(entry.host) })));
  for (const { entry, hosts } of entries) {
    const host = hosts.find((each) => reaches({ host: each, port: entry.port }, bound));
    if (host !== undefined) return hosts.length === 1 ? entry : { host, port };
  }
  const [firstPeer] = entries.flatMap(({ hosts }) => hosts);
  const routed = firstPeer === undefined ? undefined : await sourceAddressToward(firstPeer);
  const external = interfaces().find(({ internal, family }) => !internal && family === 'IPv4');
  return { host: routed ?? external?.address ?? '127.0.0.1', port };
}

/** Connecting a UDP socket asks the routing table and sends nothing. */
async function sourceAddressToward(host: string): Promise<string | undefined> {
  const socket = dgram.createSocket(net.isIPv6(host) ? 'udp6' : 'udp4');
  try {
    socket.connect(9, host);
    await once(socket, 'connect');
    return socket.address().address;
  } catch {
    return undefined;
  } finally {
    socket.close();
  }
}
