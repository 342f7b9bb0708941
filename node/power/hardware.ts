import type { PowerConfig } from '../config/power.ts';
import type { WattsOrigin } from '../model/readings.ts';
import { findRapl } from '../rapl/find-rapl.ts';
import { readProc, readTopology, type Topology } from './cpu-load.ts';
import type { Driver, Meter, Problem } from './driver.ts';
import { Heat } from './heat.ts';
import { isRealSysfs, type Sysfs } from './sysfs.ts';

export interface Hardware {
  readonly files: Sysfs;
  readonly procRoot: string;
  readonly topology: Topology;
  readonly heat: Heat;
  readonly packages: number;
  readonly cpu: string | null;
  readonly meter: Meter | null;
  readonly measuredBy: string | null;
  readonly origin: WattsOrigin;
  readonly drivers: readonly Driver[];
  readonly problems: readonly Problem[];
  readonly whyNoMeter: Problem;
  readonly whyNoDriver: Problem;
  estimateWatts(busy: number, speed: number): number | null;
}

export function findHardware({ sysRoot, procRoot }: PowerConfig, files: Sysfs): Promise<Hardware> {
  const topology = readTopology(files, sysRoot);
  const { meter, drivers, problems, packages = 0 } = findRapl(files, sysRoot);
  const model = /^model name\s*: (.+)$/m.exec(readProc(procRoot, 'cpuinfo'))?.[1];
  const absent = (what: string): Problem => ({
    severity: 'error',
    cause: `${sysRoot}/class/powercap has no ${what}`,
    remedy: 'Load the intel_rapl_msr module, or check power.sysRoot',
  });
  return Promise.resolve({
    files,
    procRoot,
    topology,
    heat: new Heat(files, sysRoot, topology),
    packages,
    cpu: model === undefined ? null : `${packages} x ${model}`,
    meter,
    measuredBy: meter && 'rapl',
    origin: isRealSysfs(sysRoot) ? 'measured' : 'modelled',
    drivers: meter ? drivers : [],
    problems,
    whyNoMeter: problems[0] ?? absent('RAPL package'),
    whyNoDriver: problems[0] ?? absent('RAPL limit'),
    estimateWatts: () => null,
  });
}
