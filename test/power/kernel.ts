// A sysfs of ordinary files, with the kernel's habits in front of it: rounding, hidden bits, requests and errnos.
import fs from 'node:fs';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { powerSchema } from '../../node/config/power.ts';
import { hardwarePorts, openGate } from '../../node/agent/open-gate.ts';
import { createGate } from '../../node/power/create-gate.ts';
import { disk, sysfs } from '../../node/power/real-files.ts';
import { recordingLog, scratchDir } from '../support/helpers.ts';

export const RANGE_UJ = 262143328850;
export const PACKAGE = 'class/powercap/intel-rapl:0';
export const PL1 = `${PACKAGE}/constraint_0_power_limit_uw`;
export const PL2 = `${PACKAGE}/constraint_1_power_limit_uw`;
export const WINDOW = `${PACKAGE}/constraint_0_time_window_us`;
export const ENABLED = `${PACKAGE}/enabled`;

export const under = (dir, files) =>
  Object.fromEntries(Object.entries(files).map(([name, value]) => [`${dir}/${name}`, value]));

/** A zone with a counter and no limits, as on AMD. */
export const counterZone = (entry, name, more = {}) =>
  under(`class/powercap/${entry}`, { name, enabled: 0, energy_uj: 1e9, max_energy_range_uj: RANGE_UJ, ...more });

/** A 150 W package. */
export const raplZone = (entry = 'intel-rapl:0', name = 'package-0', more = {}) =>
  counterZone(entry, name, {
    enabled: 1,
    constraint_0_name: 'long_term',
    constraint_0_power_limit_uw: 150e6,
    constraint_0_max_power_uw: 150e6,
    constraint_0_time_window_us: 999424,
    constraint_1_name: 'short_term',
    constraint_1_power_limit_uw: 180e6,
    constraint_1_time_window_us: 2440,
    ...more,
  });

export const hsmpSocket = (number) =>
  under(`class/hwmon/hwmon${number}`, {
    name: 'amd_hsmp_hwmon',
    power1_input: 120e6,
    power1_cap: 150e6,
    power1_cap_max: 240e6,
  });

export const acpiMeter = (number, watts, more = {}) =>
  under(`class/hwmon/hwmon${number}/device`, {
    name: 'power_meter',
    power1_average: watts * 1e6,
    power1_average_interval: 1000,
    ...more,
  });

/** Each socket's meters nest: Module holds Grace, which holds CPU and SysIO. */
export const grace = (sockets) =>
  Array.from({ length: sockets }, (_, socket) =>
    Object.entries({ Module: 200, Grace: 170, CPU: 120, SysIO: 10 }).map(([level, watts], i) =>
      acpiMeter(4 * socket + i, watts, { power1_oem_info: `${level} Power Socket ${socket}` }),
    ),
  ).flat();

export const policyDir = (number) => `devices/system/cpu/cpufreq/policy${number}`;

export const maxFreq = (number) => `${policyDir(number)}/scaling_max_freq`;

export const policy = (number, more = {}) =>
  under(policyDir(number), {
    cpuinfo_min_freq: 800000,
    cpuinfo_max_freq: 3000000,
    scaling_min_freq: 800000,
    scaling_max_freq: 3000000,
    ...more,
  });

/** `packages` lists the package of each CPU. */
export const topology = (packages) =>
  Object.fromEntries(packages.map((id, cpu) => [`devices/system/cpu/cpu${cpu}/topology/physical_package_id`, id]));

function asStored(file, text) {
  if (file.endsWith('_power_limit_uw')) return (Math.floor(text / 125000) % 2 ** 15) * 125000;
  if (!file.endsWith('_time_window_us')) return text;
  const units = Math.floor(text / 976);
  const power = 2 ** Math.floor(Math.log2(units));
  return Math.floor((power * (4 + Math.floor((4 * (units - power)) / power))) / 4) * 976;
}

const errno = (code) => Object.assign(new Error(`${code}: from the kernel`), { code });

/** Each gate's last lease, which is ordered again after a read unless it was refused. */
const leases = new WeakMap();

function order(gate, lease = null, allowanceWatts = gate.bounds.allowanceWatts) {
  const { capWatts, refusal } = gate.enforce({ allowanceWatts, lease });
  leases.set(gate, refusal === null ? lease : null);
  return { capWatts, refusal };
}

export const release = (gate) => order(gate, null);
export const allow = (gate, allowanceWatts) => order(gate, leases.get(gate), allowanceWatts);

/** The real guardian writes past the stand-in, to files that refuse nothing. This one does nothing at all. */
async function openUnguarded(config, { dataDir, enforce, files, ...ports }) {
  const nothing = async () => undefined;
  const guardian = { running: true, start: nothing, watch: nothing, renew: nothing, close: nothing };
  const hardware = await hardwarePorts(config, files);
  fs.mkdirSync(dataDir, { recursive: true });
  const gate = createGate(config, { dataDir, spareDir: null, enforce }, { ...hardware, ...ports, disk, guardian });
  if (enforce) await gate.arm();
  return gate;
}

export class Kernel {
  dir = scratchDir();
  sysRoot = path.join(this.dir, 'sys');
  runDir = path.join(this.dir, 'run');
  procRoot = path.join(this.dir, 'proc');
  dataDir = path.join(this.dir, 'data');
  nowMs = 0;
  /** By file: an errno. For a write also `ignore`, or a function that gives what is stored. */
  readErrors = {};
  writeErrors = {};
  /** Every attempt, as [file, text]. */
  writes = [];
  /** By zone: the bits of its register that no file shows. A write to `enabled` sets or clears them all. */
  hiddenBits = {};
  /** How often the agent has waited for its frequency requests. */
  waits = 0;
  #ticks = {};
  #lockedZones = new Set();
  #offlinePolicies = new Set();
  /** By file. A `scaling_max_freq` on the disk holds the writers' request, and a read gives the lower of the two. */
  #platformKhz = {};
  /** By file: what a read still gives, until the kernel's work item has run. */
  #staleKhz = {};

  files = {
    ...sysfs,
    read: (file) => {
      const name = path.relative(this.sysRoot, file);
      const code = this.readErrors[name] ?? (this.#offlinePolicies.has(path.dirname(name)) && 'EBUSY');
      if (code) throw errno(code);
      return name.endsWith('/scaling_max_freq') ? String(this.#staleKhz[name] ?? this.#shown(name)) : sysfs.read(file);
    },
    write: (file, text) => {
      const name = path.relative(this.sysRoot, file);
      this.writes.push([name, text]);
      const fault = this.writeErrors[name] ?? this.#refusal(name);
      if (fault === 'ignore') return;
      if (typeof fault === 'string') throw errno(fault);
      if (name.endsWith('/scaling_max_freq')) this.#staleKhz[name] ??= this.#shown(name);
      sysfs.write(file, String(fault ? fault(text) : asStored(file, text)));
      if (name.endsWith('/enabled'))
        this.hiddenBits[path.dirname(name)] = { shortTerm: text !== '0', clamps: text !== '0' };
    },
    awaitRequests: () => {
      this.waits++;
      this.#staleKhz = {};
    },
    denial: (file) => {
      const code = this.writeErrors[path.relative(this.sysRoot, file)];
      return code === 'EACCES' || code === 'EROFS' ? code : null;
    },
  };

  constructor(...trees) {
    this.first = Object.assign({}, ...trees);
    fs.mkdirSync(this.sysRoot);
    for (const [file, value] of Object.entries(this.first)) this.set(file, value);
    this.boot('first');
    this.spend({ cpu: 0 });
  }

  #refusal(name) {
    if (this.#offlinePolicies.has(path.dirname(name))) return 'EBUSY';
    if (this.#lockedZones.has(path.dirname(name))) return name.endsWith('/enabled') ? 'ENOSYS' : 'ENODATA';
  }

  #shown(name) {
    return Math.min(this.get(name), this.#platformKhz[name] ?? Infinity);
  }

  /** As the BIOS would, before the boot. The limits hold, though the zone reads as off. */
  lock(zone = PACKAGE) {
    this.#lockedZones.add(zone);
    this.set(`${zone}/enabled`, (this.first[`${zone}/enabled`] = 0));
    return this;
  }

  /** A request that no file shows. Infinity ends it. */
  limitByPlatform(number, khz) {
    this.#platformKhz[maxFreq(number)] = khz;
  }

  /** The frequency of a busy CPU. */
  khz = (number) => this.#shown(maxFreq(number));

  /** For a policy's only CPU. The policy keeps its request. */
  setOnline(number, online) {
    this.#offlinePolicies[online ? 'delete' : 'add'](policyDir(number));
    const policies = sysfs.list(path.join(this.sysRoot, path.dirname(policyDir(0)))).map((name) => name.slice(6));
    this.set('devices/system/cpu/online', policies.filter((it) => !this.#offlinePolicies.has(policyDir(it))).join());
  }

  /** As when a driver is loaded. */
  add(tree) {
    Object.assign(this.first, tree);
    for (const [file, value] of Object.entries(tree)) this.set(file, value);
  }

  /** As another writer would. */
  set(file, value, root = this.sysRoot) {
    delete this.#staleKhz[file];
    fs.mkdirSync(path.dirname(path.join(root, file)), { recursive: true });
    // Truncating first would make the file system flush.
    fs.appendFileSync(path.join(root, file), '');
    sysfs.write(path.join(root, file), String(value));
  }

  text = (file) => sysfs.read(path.join(this.sysRoot, file));
  get = (file) => Number(this.text(file));

  boot(id) {
    this.set('sys/kernel/random/boot_id', id, this.procRoot);
  }

  /** The settings that no longer have their first values. */
  get changed() {
    const settings = Object.keys(this.first).filter((file) => !/(energy_uj|_input|_average)$/.test(file));
    return settings.filter((file) => this.text(file) !== String(this.first[file]));
  }

  /** Adds a second to /proc/stat. `busy` maps `cpu`, `cpu0` and so on to their share of it. */
  spend(busy) {
    const lines = Object.entries(busy).map(([cpu, share]) => {
      const [user, total] = this.#ticks[cpu] ?? [0, 0];
      this.#ticks[cpu] = [user + Math.round(share * 1000), total + 1000];
      return `${cpu} ${this.#ticks[cpu][0]} 0 0 ${this.#ticks[cpu][1] - this.#ticks[cpu][0]} 0 0 0 0 0 0`;
    });
    this.set('stat', lines.join('\n'), this.procRoot);
  }

  /** Lets time pass with the named powercap entries drawing the given watts. */
  run(watts = {}, seconds = 1) {
    this.nowMs += seconds * 1000;
    this.#staleKhz = {};
    for (const [entry, draw] of Object.entries(watts)) {
      const dir = `class/powercap/${entry}`;
      const uj = this.get(`${dir}/energy_uj`) + Math.round(draw * seconds * 1e6);
      this.set(`${dir}/energy_uj`, uj % this.get(`${dir}/max_energy_range_uj`));
    }
  }

  config(settings = {}) {
    return powerSchema.parse({ sysRoot: this.sysRoot, procRoot: this.procRoot, runDir: this.runDir, ...settings });
  }

  async open({ enforce = true, guarded = true, clock = () => this.nowMs, ...settings } = {}) {
    const { log, lines } = recordingLog();
    const gate = await (guarded ? openGate : openUnguarded)(this.config(settings), {
      dataDir: this.dataDir,
      enforce,
      clock,
      log,
      files: this.files,
    });
    onTestFinished(() => gate.close());
    return {
      gate,
      lines,
      /** The lease is so long that the guardian, which keeps real time, stays out of the test. */
      cap: (capWatts, more = {}) => order(gate, { capWatts, floorWatts: null, untilMs: clock() + 600_000, ...more }),
      step: (watts, seconds) => {
        this.run(watts, seconds);
        const reading = gate.read();
        order(gate, leases.get(gate));
        return reading;
      },
    };
  }

  /** Leaves what a run would that was killed, with its guardian, while it held a cap. */
  async crash(capWatts, settings) {
    const { gate, cap } = await this.open(settings);
    cap(capWatts);
    const limits = this.changed.map((file) => [file, this.text(file)]);
    const journals = this.journals().map((file) => [file, fs.readFileSync(file)]);
    await gate.close();
    for (const [file, text] of limits) this.set(file, text);
    for (const [file, bytes] of journals) fs.writeFileSync(file, bytes);
    this.writes = [];
  }

  journals() {
    return ['limits.json', 'limits-live.json'].map((name) => path.join(this.dataDir, name)).filter(fs.existsSync);
  }

  /** 30 W when idle and 150 W flat out. */
  curve() {
    this.set('curve.csv', 'speed,watts\n0,30\n0.5,60\n0.8,100\n1,150', this.dir);
    return path.join(this.dir, 'curve.csv');
  }

  /** A whole configuration, for the command line. */
  configFile({ power = {}, mesh = {}, ...more } = {}) {
    const secretFile = path.join(this.dir, 'secret');
    fs.writeFileSync(secretFile, 'ab'.repeat(32), { mode: 0o600 });
    const settings = {
      dataDir: this.dataDir,
      mesh: { secretFile, ...mesh },
      power: { sysRoot: this.sysRoot, procRoot: this.procRoot, runDir: this.runDir, ...power },
      ...more,
    };
    this.set('wattmesh.yaml', JSON.stringify(settings), this.dir);
    return path.join(this.dir, 'wattmesh.yaml');
  }
}
