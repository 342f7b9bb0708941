// The guest's hardware, as the modules in ../board show it: past the kernel's drivers, and past the agent.
import { expect } from 'vitest';
import { eventually, run } from './guest.ts';

/** Limit registers, as firmware leaves them. The packages draw 80 W each, and both long-term windows are 28 s. */
export const FIRMWARE = {
  // 100 W with no clamp, and a short-term limit of 15 W that is off.
  shortTermOff: 0x0042_0078_00dc_8320n,
  // 90 W with a clamp, and a short-term limit of 120 W that is on.
  bothOn: 0x0042_83c0_00dd_82d0n,
  locked: 0x8042_83c0_00dd_82d0n,
};

const hex = (register) => `0x${register.toString(16).padStart(16, '0')}`;
const longTermWatts = (register) => Number(BigInt(register) & 0x7fffn) / 8;

/** A board with no driver. */
export async function replaceBoard(registers = [FIRMWARE.shortTermOff, FIRMWARE.bothOn]) {
  await setSecondCpu('online');
  await run(`
    for module in board_cpufreq board_rapl board; do [ ! -e /sys/module/$module ] || rmmod $module; done
    echo max >/sys/fs/cgroup/engine.slice/cpu.max
    insmod /modules/board.ko limits=${registers.map(hex).join()}`);
}

export const loadRapl = () => run('insmod /modules/board_rapl.ko');
export const loadCpufreq = (kind) => run(`insmod /modules/board_cpufreq.ko table=${Number(kind === 'table')}`);
export const setSecondCpu = (state) => run(`echo ${Number(state === 'online')} >/sys/devices/system/cpu/cpu1/online`);
export const setPlatformLimit = (khz) => run(`echo ${khz ?? 0} >/sys/module/board_cpufreq/parameters/platform_khz`);

/** As an administrator would. The kernel moves the clock a little later. */
export async function setFrequencyLimit(cpu, khz) {
  await run(`echo ${khz} >/sys/devices/system/cpu/cpufreq/policy${cpu}/scaling_max_freq`);
  await boardComesTo(({ clocksKhz }) => clocksKhz[cpu] === khz);
}

/** All that the agent could change, and the power that follows. Each list is by socket. */
export async function readBoard() {
  const text = await run(`
    cat /proc/board; echo; cat /proc/board_requests 2>/dev/null || echo none; echo
    cat /sys/fs/cgroup/engine.slice/cpu.max`);
  const [socketLines, requests, quota] = text.split('\n\n');
  const sockets = socketLines.split('\n').map((line) => JSON.parse(line));
  return {
    registers: sockets.map(({ register }) => register),
    clocksKhz: sockets.map(({ khz }) => khz),
    watts: sockets.map(({ milliwatts }) => milliwatts / 1000),
    requestsKhz: requests.match(/\d+/g)?.map(Number) ?? [],
    quota,
  };
}

const allBelow = (values, originals) => originals.every((original, socket) => values[socket] < original);

/** Whether a driver's cap is on every socket of `board`, and holds it under what it drew as the `original`. */
export const IS_CAPPED = {
  rapl: (board, original) =>
    allBelow(board.registers.map(longTermWatts), original.watts) && allBelow(board.watts, original.watts),
  cpufreq: (board, original) =>
    allBelow(board.requestsKhz, original.clocksKhz) && allBelow(board.clocksKhz, original.clocksKhz),
  cgroup: ({ quota }) => /^\d+ \d+$/.test(quota),
};

export const boardBecomes = (expected) => eventually(async () => expect(await readBoard()).toEqual(expected));
export const boardComesTo = (condition) => eventually(async () => expect(await readBoard()).toSatisfy(condition));
