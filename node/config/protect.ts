import * as z from 'zod';

export const MAX_PROTECTED = 64;
export const DEFAULT_MAX_PRESSURE = 0.1;

export const protectFields = {
  cgroupDir: z.string().min(1).describe('A folder of cgroup v2, which holds `cpu.pressure`.'),
  maxPressure: z
    .number()
    .positive('must be above 0, since even an idle host makes tasks wait now and then')
    .lt(1, 'must be a share of the time, below 1: write 0.1 for 10%')
    .default(DEFAULT_MAX_PRESSURE)
    .describe('The share of the time that some task of it may wait for a CPU.'),
};

export type ProtectConfig = z.output<z.ZodObject<typeof protectFields>>;
