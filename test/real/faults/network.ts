// Hosts in network namespaces. Each has a `mesh` link, which suffers the faults, and a `side` link to the test.
import { execFileSync, spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { scratchDir, until } from '../../support/helpers.ts';

const ip = (...lines) => execFileSync('ip', ['-batch', '-'], { input: lines.join('\n') });
const meshAddress = (host) => `198.18.1.${host + 1}`;
const sideAddress = (host) => `198.18.2.${host + 1}`;
const TEST_ADDRESS = '198.18.2.254';

let networks = 0;

export class Network {
  #tag = `n${networks++}`;
  #made = 0;
  /** The suffix of each host's devices. It changes at a power loss, since the kernel frees the old ones late. */
  #hosts = [];
  #devices = [`${this.#tag}mesh`, `${this.#tag}side`];
  #helpers = [];

  constructor(count) {
    if (execFileSync('ip', ['route', 'show', 'default']).length > 0) {
      throw new Error('These tests need a network namespace of their own: run .ci/suites/namespaces');
    }
    onTestFinished(() => this.#close());
    ip(
      ...this.#devices.map((bridge) => `link add ${bridge} up type bridge`),
      `addr add ${TEST_ADDRESS}/24 dev ${this.#tag}side`,
    );
    for (let host = 0; host < count; host++) this.powerOn(host);
  }

  /** For the rig. */
  place = (host) => ({
    prefix: ['ip', 'netns', 'exec', this.#namespace(host)],
    meshAddress: meshAddress(host),
    httpAddress: sideAddress(host),
    exporterAddress: TEST_ADDRESS,
  });

  /** A new kernel, as far as the network can tell: it knows none of the old connections. */
  powerOn(host, address = meshAddress(host)) {
    const [namespace, suffix] = [this.#namespace(host), (this.#hosts[host] = `${this.#tag}-${this.#made++}`)];
    ip(`netns add ${namespace}`);
    Object.entries({ mesh: address, side: sideAddress(host) }).forEach(([link, ipAddress], i) => {
      const mac = `02:00:00:00:0${i}:0${host}`;
      ip(
        `link add ${link}${suffix} up master ${this.#tag}${link} type veth peer ${link} address ${mac} netns ${namespace}`,
      );
      this.#inside(host, ['ip', '-batch', '-'], `addr add ${ipAddress}/24 dev ${link}\nlink set ${link} up`);
    });
    this.#inside(host, ['ip', 'link', 'set', 'lo', 'up']);
  }

  /** Nothing that the host's processes do from now on reaches anyone, not even the closing of their sockets. */
  powerOff(host) {
    ip(`link del mesh${this.#hosts[host]}`, `link del side${this.#hosts[host]}`, `netns del ${this.#namespace(host)}`);
  }

  /** Cuts these hosts off from the others, silently. */
  partition(group) {
    const others = [...this.#hosts.keys()].filter((host) => !group.includes(host));
    for (const host of group) this.deafen(host, others);
    for (const host of others) this.deafen(host, group);
  }

  deafen(host, senders) {
    this.#drop(host, `ip saddr { ${senders.map(meshAddress).join(', ')} }`);
  }

  lose(percent) {
    for (const host of this.#hosts.keys()) this.#drop(host, `numgen random mod 100 < ${percent}`);
  }

  droppedPackets(host) {
    return Number(/packets (\d+)/.exec(this.#inside(host, ['nft', 'list', 'ruleset']))[1]);
  }

  heal() {
    for (const host of this.#hosts.keys()) this.#inside(host, ['nft', 'flush', 'ruleset']);
  }

  /** Delays every packet between two hosts, by a wire in user space, since not every kernel has netem. */
  async delay(oneWayMs) {
    const dir = scratchDir();
    for (const suffix of this.#hosts) {
      const [near, far, bridge, socket] = [`a${suffix}`, `b${suffix}`, `w${suffix}`, path.join(dir, suffix)];
      this.#devices.push(near, far, bridge);
      ip(
        `link add ${bridge} up type bridge`,
        ...[near, far].map((tap) => `tuntap add ${tap} mode tap`),
        `link set ${near} up master ${bridge}`,
        `link set mesh${suffix} master ${bridge}`,
        `link set ${far} up master ${this.#tag}mesh`,
      );
      this.#helper('vde_switch', '--hub', '--tap', near, '--sock', socket);
      await until(() => fs.existsSync(path.join(socket, 'ctl')));
      // A packet crosses two such wires.
      this.#helper('wirefilter', '-v', `${socket}:tap://${far}`, '-d', String(oneWayMs / 2));
    }
  }

  /** The time until a closed port refuses a connection. */
  roundTripMs(from, to) {
    const script = `const start = performance.now();
      net.connect(9, '${meshAddress(to)}').on('error', () => process.stdout.write(String(performance.now() - start)))`;
    return Number(this.#inside(from, [process.execPath, '-e', script]));
  }

  #namespace(host) {
    return `${this.#tag}-host-${host + 1}`;
  }

  #inside(host, command, input) {
    return execFileSync('ip', ['netns', 'exec', this.#namespace(host), ...command], { input, encoding: 'utf8' });
  }

  #drop(host, match) {
    const rule = `iifname mesh ${match} counter drop`;
    this.#inside(host, ['nft', `table ip faults { chain input { type filter hook input priority 0; ${rule}; }; }`]);
  }

  /** Both programs run for as long as their input stays open. */
  #helper(command, ...args) {
    this.#helpers.push(spawn(command, args, { stdio: ['pipe', 'ignore', 'ignore'] }));
  }

  #close() {
    for (const helper of this.#helpers) helper.kill('SIGKILL');
    for (const host of this.#hosts.keys()) this.powerOff(host);
    ip(...this.#devices.map((device) => `link del ${device}`));
  }
}
