// The ways in which hosts and jobs differ from the plain model, each as a change to a study.
import { controlSchema } from '../../node/config/control.ts';
import type { StrategyKind } from '../../node/control/strategy.ts';
import { FIRMWARES } from '../../node/sim/plant/firmware.ts';
import type { Outcome } from '../../node/sim/simulator/scenario.ts';
import { simulate } from '../../node/sim/simulator/simulate.ts';
import { againstNoCap } from '../../node/sim/study/baseline.ts';
import { STUDY_DEFAULTS } from '../../node/sim/study/defaults.ts';
import { scenarioOf, type Study } from '../../node/sim/study/study.ts';

export type Condition = Partial<Study>;

const UNDERSHOOT: Condition = { firmware: FIRMWARES.undershoot };
const UNEVEN_WORK: Condition = { costNoise: 0.04, pause: { everySeconds: 11, seconds: 0.3 } };
/** It leaves the spare speed that its objective needs even at the peak. */
const SERVICE: Condition = {
  service: { serviceSeconds: 0.01, maxLatencySeconds: 0.2, quantile: 0.99 },
  peakShare: 0.6,
};
const OLD_FIGURES: Condition = {
  instruments: { staleSeconds: 10 },
  bufferSeconds: 3,
  governor: 'schedutil',
  maxDelaySeconds: 30,
};
const WINDOWS: Condition = { window: { seconds: 30, costShare: 0.05 } };

export const CONDITIONS = {
  plain: {},
  rough: { ...UNDERSHOOT, ...UNEVEN_WORK },
  tail: SERVICE,
  'tail, by its histogram alone': { ...SERVICE, instruments: { missing: ['backlog', 'busy', 'backPressure'] } },
  'tail, by a gauge': { ...SERVICE, instruments: { latencyGauge: true } },
  neighbour: { neighbour: { load: 0.15, maxPressure: 0.1 }, peakShare: 0.7 },
  'short windows': { window: { seconds: 10, costShare: 0.1 } },
  'long windows': WINDOWS,
  'old figures': OLD_FIGURES,
  'old figures and windows': { ...OLD_FIGURES, ...WINDOWS },
  'a long objective': { maxDelaySeconds: 60 },
  buffers: { bufferSeconds: 3 },
  'two lanes': { lanes: 2 },
  schedutil: { governor: 'schedutil' },
  'figures every 10 s': { instruments: { refreshSeconds: 10 }, maxDelaySeconds: 30 },
  'no backlog': { instruments: { missing: ['backlog'] } },
  'no busy time, few threads': { instruments: { missing: ['busy'] }, coreShare: 0.5 },
  'only a rate': { instruments: { missing: ['backlog', 'busy', 'backPressure'] }, coreShare: 0.3 },
} satisfies Record<string, Condition>;

/** Every combination of firmware, RAPL's averaging and the job's evenness. */
export const ROUGH_GRID: readonly (readonly [string, Condition])[] = Object.entries<Condition>({
  'exact firmware': {},
  undershoot: UNDERSHOOT,
}).flatMap(([firmware, held]) =>
  Object.entries<Condition>({
    '1 s window': { raplWindowSeconds: 1 },
    '10 s window, short-term limit': { raplWindowSeconds: 10, shortTermLimit: true },
    '30 s window': { raplWindowSeconds: 30 },
  }).flatMap(([averaging, averaged]) =>
    Object.entries<Condition>({ 'even work': {}, 'uneven work': UNEVEN_WORK }).map(
      ([evenness, work]) => [`${firmware}, ${averaging}, ${evenness}`, { ...held, ...averaged, ...work }] as const,
    ),
  ),
);

export const CONTROL = controlSchema.parse({ mode: 'enforce' });

export function outcomeOf(study: Study, strategy?: StrategyKind): Outcome {
  return againstNoCap(simulate({ ...scenarioOf(study, CONTROL), strategy }), study, CONTROL);
}

/** How near a run came to its nearest objective: above 1, it missed it. */
export function strainOf(study: Study, { p99DelaySeconds, slowShare, otherPressure }: Outcome): number {
  return Math.max(
    p99DelaySeconds / (study.maxDelaySeconds ?? STUDY_DEFAULTS.maxDelaySeconds),
    study.service ? slowShare / (1 - study.service.quantile) : 0,
    study.neighbour ? otherPressure / study.neighbour.maxPressure : 0,
  );
}
