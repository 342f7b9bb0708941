import { powerSchema } from '../../node/config/power.ts';
import { createGate } from '../../node/power/create-gate.ts';
import type { Gate } from '../../node/power/power.ts';
import { findRapl } from '../../node/rapl/find-rapl.ts';
import { XEON_4316 } from '../../node/model/cpus.ts';
import { DATA_DIR } from './folders.ts';
import { ModelledGuardian, type Guarded } from './guardian.ts';
import type { Rig } from './rig.ts';
import type { World } from './world.ts';

const POWER = powerSchema.parse({ driver: 'rapl', sysRoot: '/sys', procRoot: '/proc' });

/** The shipped gate, with its recovery, journal, bounds and RAPL driver, over a modelled host. */
export function openGateOn(rig: Rig, agent: Guarded, world: World): Gate {
  const tell = (...words: unknown[]): void => world.tell(() => `${rig.name}: gate ${JSON.stringify(words)}`);
  rig.guardian = new ModelledGuardian(rig, agent, world);
  return createGate(
    { ...POWER, floorWatts: rig.floorWatts },
    { dataDir: DATA_DIR, spareDir: '/run', enforce: rig.control.mode === 'enforce' },
    {
      files: rig.cpu,
      disk: rig.folder,
      guardian: rig.guardian,
      clock: () => agent.nowMs,
      log: { debug: tell, info: tell, warn: tell, error: tell },
      findRapl,
      readCurve: () => XEON_4316,
    },
  );
}
