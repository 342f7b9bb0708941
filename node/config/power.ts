import * as z from 'zod';
import { wattsSchema } from '../model/bounds.ts';

/** In the order in which `auto` tries them. */
export const DRIVER_NAMES = ['rapl', 'hsmp', 'cpufreq', 'cgroup'] as const;
export type DriverName = (typeof DRIVER_NAMES)[number];

const folder = z
  .string()
  .min(1, 'must not be empty')
  .regex(/^\P{Cc}*$/u, 'must not contain control characters');

export const powerSchema = z.strictObject({
  driver: z
    .enum(['auto', ...DRIVER_NAMES])
    .default('auto')
    .describe('How power is capped. `auto` takes the first of the others that works, and only measures if none does.'),
  sysRoot: folder.default('/sys').describe('Where sysfs is mounted. Watts from any other tree are labelled modelled.'),
  procRoot: folder.default('/proc').describe('Where procfs is mounted.'),
  floorWatts: z
    .number()
    .positive()
    .optional()
    .describe(
      "No cap goes below this, summed over the packages. By default, just above the host's idle power as learned.",
    ),
  batteryCeilingWatts: wattsSchema
    .optional()
    .describe("A ceiling on this host's packages while a battery or UPS in /sys/class/power_supply discharges."),
  sensors: z
    .array(z.string().min(1))
    .min(1)
    .optional()
    .describe(
      'The hwmon sensors to add up where the CPU has no counters, each as `LABEL` or `CHIP/LABEL`. By default, the input rail or the ACPI meters that count every socket once.',
    ),
  curveFile: z
    .string()
    .min(1)
    .optional()
    .describe('A `speed,watts` CSV for this CPU, from which watts are estimated where nothing measures them.'),
  cgroupDir: folder
    .optional()
    .describe('The cgroup whose CPU quota the `cgroup` driver sets. It should hold the engine and not the agent.'),
  runDir: folder
    .default('/run/wattmesh')
    .describe(
      'Holds a second copy of the original limits and the bounds, which outlasts `dataDir`. It need not outlast a boot.',
    ),
  guardianDir: folder
    .optional()
    .describe(
      'The folder of a `wattmesh-guardian` in another container. By default, the agent starts a guardian itself.',
    ),
});

export type PowerConfig = z.output<typeof powerSchema>;
