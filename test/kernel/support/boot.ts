// Builds the guest and boots it, once for all the test files.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { waitFor } from '../../../node/sim/rig/wait.ts';
import { Shell } from './shell.ts';

const KERNEL_ARGUMENTS = [
  'console=ttyS0 quiet panic=-1 cpufreq.default_governor=performance',
  // QEMU translates code anew for each address that it runs at.
  'norandmaps mitigations=off',
  // On a busy machine, the kernel would take a pause for broken hardware.
  'no_timer_check tsc=reliable nowatchdog',
];

function startQemu(dir) {
  const options = [
    // The RAPL driver loads only on models that it knows.
    ['-accel', 'tcg', '-cpu', 'Broadwell,check=off', '-smp', '2,sockets=2', '-m', '1536'],
    ['-nodefaults', '-display', 'none', '-no-reboot'],
    ['-kernel', `${dir}/vmlinuz`, '-initrd', `${dir}/root.cpio`, '-append', KERNEL_ARGUMENTS.join(' ')],
    ['-serial', `file:${dir}/console`, '-serial', `unix:${dir}/commands,server=on,wait=off`],
  ];
  return spawn('setpriv', ['--pdeathsig', 'KILL', 'qemu-system-x86_64', ...options.flat()], { stdio: 'inherit' });
}

export default async function boot(project) {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'wattmesh-kernel-'));
  const consoleText = () => fs.readFileSync(`${dir}/console`, 'utf8');
  let qemu;
  async function close() {
    if (qemu?.kill('SIGKILL')) await once(qemu, 'exit');
    fs.rmSync(dir, { recursive: true });
  }

  try {
    fs.writeFileSync(`${dir}/console`, '');
    execFileSync('test/kernel/support/build-guest.sh', [dir], { stdio: 'inherit' });
    qemu = startQemu(dir);
    const isOver = () => qemu.exitCode !== null || consoleText().includes('Taking commands');
    await waitFor('the guest to boot', isOver, { timeoutMs: 300_000 });
    const shell = new Shell(`${dir}/commands`);
    console.log(await shell.run('/opt/install.sh >/dev/null; insmod /modules/intel_rapl_common.ko; uname -sr'));
    await shell.close();
  } catch (error) {
    console.error(consoleText());
    await close();
    throw error;
  }
  project.provide('guestDir', dir);
  return close;
}
