import * as z from 'zod';
import { duration, formatDuration } from './fields.ts';

/** A lease must outlast a few missed readings. */
const LEAST_LEASE_INTERVALS = 3;

export const controlSchema = z
  .strictObject({
    mode: z
      .enum(['observe', 'enforce'])
      .default('observe')
      .describe('`observe` measures and advises; only `enforce` sets caps. Each host has its own mode.'),
    strategy: z.enum(['curve']).default('curve').describe('How caps are chosen. Use the same one on every host.'),
    interval: duration(500, 60_000).prefault('1s').describe('The time between decisions, from 500ms to 1m.'),
    lease: duration(2000, 600_000)
      .prefault('10s')
      .describe('How long a cap outlives the last good reading, or the last renewal by a leader.'),
    withoutLeader: z
      .enum(['restore', 'regulate'])
      .default('restore')
      .describe(
        'What a host does when no leader renews its lease: `restore` the original limits, or `regulate` from its own metrics, never below a proven cap.',
      ),
  })
  .superRefine(({ interval, lease }, context) => {
    const leastMs = interval * LEAST_LEASE_INTERVALS;
    if (lease >= leastMs) return;
    const message = `must be at least ${LEAST_LEASE_INTERVALS} times control.interval, so ${formatDuration(leastMs)} or more`;
    context.addIssue({ code: 'custom', path: ['lease'], message });
  });

export type ControlConfig = z.output<typeof controlSchema>;
