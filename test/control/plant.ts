// The production controller, tokens and cache against the modelled plant.
import { controlSchema } from '../../node/config/control.ts';
import { Trace } from '../../node/model/trace.ts';
import { ModelledHost } from '../../node/sim/plant/modelled-host.ts';
import { ModelledJob } from '../../node/sim/plant/modelled-job.ts';
import { simulate } from '../../node/sim/simulator/simulate.ts';

export const MAX_DELAY_SECONDS = 2;

/** Also returns each interval's caps, and the share of the ideal saving between any two intervals. */
export function run({ cpu, hosts = 3, host = {}, job = {}, mode = 'enforce', each = () => {}, ...scenario }) {
  const peakRate = (index) => 1000 + (600 * index) / (hosts - 1);
  const lane = Array.from(
    { length: hosts },
    (_, i) => new ModelledHost({ cpu, peakRate: peakRate(i), windowSeconds: 1, ...host }),
  );
  const plant = new ModelledJob({ lanes: job.lanes?.(lane) ?? [lane], ...job.spec });
  const [energies, caps] = [[plant.energy], [[]]];
  const outcome = simulate({
    job: plant,
    control: controlSchema.parse({ mode }),
    maxDelaySeconds: MAX_DELAY_SECONDS,
    seed: 7,
    eachInterval(moment) {
      energies.push(plant.energy);
      caps.push(lane.map(({ capWatts }) => capWatts));
      each(moment);
    },
    ...scenario,
  });
  const share = (from, to) => {
    const [used, uncapped, ideal] = ['joules', 'uncappedJoules', 'idealJoules'].map(
      (key) => energies[to][key] - energies[from][key],
    );
    return (uncapped - used) / (uncapped - ideal);
  };
  return { ...outcome, caps, share };
}

/** Swings between 250 and 750 records a second in ten minutes, with quicker ripples. */
export const moving = (seconds) => 500 + 220 * Math.sin(seconds / 95) + 30 * Math.sin(seconds / 7);
export const during = (seconds, periodSeconds, forSeconds) => seconds % periodSeconds >= periodSeconds - forSeconds;

export const traceOf = (seconds, rateAt) =>
  new Trace(Array.from({ length: seconds + 1 }, (_, second) => ({ seconds: second, rate: rateAt(second) })));
