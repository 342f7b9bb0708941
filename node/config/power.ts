import * as z from 'zod';

export const powerSchema = z.strictObject({
  driver: z.enum(['auto', 'rapl']).default('auto').describe('How power is measured and capped.'),
  sysRoot: z.string().default('/sys').describe('Where sysfs is mounted.'),
  procRoot: z.string().default('/proc').describe('Where procfs is mounted.'),
  floorWatts: z
    .number()
    .positive()
    .optional()
    .describe(
      "No cap goes below this, summed over the packages. By default, just above the host's idle power as learned.",
    ),
});

export type PowerConfig = z.output<typeof powerSchema>;
