import type { Fleet } from './fleet.ts';
import type { Host } from './host.ts';
import { AMPLE_WATTS } from './liveness.ts';
import type { Rig } from './rig.ts';
import type { SourceFault } from './source.ts';
import type { Cpu, WriteFault } from './cpu.ts';

/** A counter that stalls in every interval cannot be told from a CPU that draws less. */
const BETWEEN_STALLS_MS = 3000;

/** Does its harm to `victim`, and returns what undoes it. */
export type Fault = (victim: Host) => (() => void) | undefined;

/** The faults of hardware, data folders, guardians and sources. */
export function powerFaults(fleet: Fleet): Record<string, Fault> {
  const { world, auditor } = fleet.site;
  const soundFromMs = new Map<Cpu, number>();
  const onRig =
    (harm: (rig: Rig, host: Host) => (() => void) | undefined): Fault =>
    (victim) =>
      victim.rig ? harm(victim.rig, victim) : undefined;
  const writes = (fault: WriteFault): Fault =>
    onRig(({ cpu, witness }) => {
      cpu.writeFault = fault;
      return () => {
        witness.check(false);
        cpu.writeFault = null;
      };
    });
  const sources = (fault: SourceFault): Fault =>
    onRig(({ source }) => {
      source.fault = fault;
      return () => (source.fault = null);
    });

  return {
    'refused writes': writes('refused'),
    'ignored writes': writes('ignored'),
    'clamped writes': writes('clamped'),
    'foreign writers': onRig((rig) => {
      const write = (watts: number | null): void => {
        auditor.excuse(rig);
        rig.cpu.writeAsAnother(watts);
      };
      const watts = Math.round(world.between(50, 110));
      if (rig.witness.mayBeOurs(watts)) return;
      write(watts);
      return () => write(null);
    }),
    'emptied data folders': onRig((rig, host) => {
      const running = world.chance(0.5);
      if (!running) fleet.stop(host);
      rig.folder.empty();
      return () => fleet.start(host);
    }),
    'damaged bounds': onRig((rig, host) => {
      fleet.stop(host);
      rig.folder.damageBounds();
      return () => fleet.start(host);
    }),
    // This one is never healed. The allowance that stays reserved leaves the others an ample budget.
    'allowances that cannot be saved': onRig(({ folder }) => void folder.fixBounds(AMPLE_WATTS)),
    exits: onRig((_, host) => {
      fleet.stop(host);
      return () => fleet.start(host);
    }),
    'killed guardians': onRig(({ guardian }) => void guardian?.kill(true)),
    'guardians killed with their agents': onRig(({ guardian }, host) => {
      guardian?.kill(false);
      fleet.kill(host);
      return () => fleet.start(host);
    }),
    'stalled counters': onRig(({ cpu }) => {
      if (world.nowMs < (soundFromMs.get(cpu) ?? 0)) return;
      const stallMs = world.anyScale(300, 3000);
      soundFromMs.set(cpu, world.nowMs + stallMs + BETWEEN_STALLS_MS);
      const stall = (stalled: boolean): void => {
        cpu.settle();
        cpu.counterStalled = stalled;
      };
      stall(true);
      world.after(stallMs, () => stall(false));
      return undefined;
    }),
    'lost metrics': sources('lost'),
    'stale metrics': sources('stale'),
    'partial metrics': sources('partial'),
    'metrics with no delay': sources('no delay'),
    'absurd backlogs': sources('absurd'),
    'metrics silenced by the cap': onRig(({ source }) => {
      source.silentBelowWatts = world.between(55, 85);
      return () => (source.silentBelowWatts = 0);
    }),
    'latencies raised by the cap': onRig(({ source }) => {
      source.slowBelowWatts = world.between(55, 85);
      return () => (source.slowBelowWatts = 0);
    }),
    surges: onRig(({ job }) => {
      job.setLoad(world.between(0.8, 1.3));
      return () => job.setLoad(0.4);
    }),
  };
}
