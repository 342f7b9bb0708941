// What a long `maxDelay` saves: spikes queue, and are worked off at an efficient cap.
import { controlSchema } from '../../node/config/control.ts';
import { ModelledHost } from '../../node/sim/plant/modelled-host.ts';
import { ModelledJob } from '../../node/sim/plant/modelled-job.ts';
import { simulate } from '../../node/sim/simulator/simulate.ts';
import { CPUS } from './utility.ts';

const PEAK_RATES = [1000, 1250, 1600];
const DURATION_SECONDS = 3600;

/** For 20 seconds of every minute, three times the load, which is 90% of the slowest host. */
function rateAt(seconds: number): number {
  return seconds % 60 < 40 ? 300 : 900;
}

export function spikesTable(): string {
  const rows = Object.entries(CPUS).map(([name, cpu]) => {
    const cells = [2, 60].map((maxDelaySeconds) => {
      const job = new ModelledJob({ lanes: [PEAK_RATES.map((peakRate) => new ModelledHost({ cpu, peakRate }))] });
      const control = controlSchema.parse({ mode: 'enforce' });
      const outcome = simulate({ job, rateAt, control, maxDelaySeconds, durationSeconds: DURATION_SECONDS, seed: 1 });
      return `${outcome.savedPercent.toFixed(1)}% (${outcome.p99DelaySeconds.toFixed(1)} s)`;
    });
    return `| ${name} | ${cells.join(' | ')} |`;
  });
  return ['| CPU | Saved at 2 s (p99 delay) | Saved at 60 s |', '|---|---|---|', ...rows].join('\n');
}
