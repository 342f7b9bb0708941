// The made-up loads on which the controller is tuned. No public trace is among them.
import { strategyKind } from '../../node/control/strategies.ts';
import type { StrategyKind } from '../../node/control/strategy.ts';
import type { Tuning } from '../../node/control/tuning.ts';
import { mean, sum } from '../../node/model/numbers.ts';
import { Trace } from '../../node/model/trace.ts';
import { FLINK_Q1, XEON_4316, XEON_E3_1240L } from '../../node/model/cpus.ts';
import { STUDY_DEFAULTS } from '../../node/sim/study/defaults.ts';
import type { Study } from '../../node/sim/study/study.ts';
import { CONDITIONS, CONTROL, outcomeOf, ROUGH_GRID, strainOf, type Condition } from '../control/conditions.ts';

const CPUS = [FLINK_Q1, XEON_4316, XEON_E3_1240L];

interface Load {
  readonly seconds: number;
  /** A share of the condition's peak. */
  readonly at: (seconds: number) => number;
}

const SMOOTH: readonly Load[] = [
  { seconds: 500, at: (t) => 0.62 + 0.35 * Math.sin(t / 80) + 0.02 * Math.sin(t / 9) },
  { seconds: 120, at: (t) => 0.6 + 0.08 * Math.sin(t / 11) },
  { seconds: 300, at: (t) => 0.25 + t / 3000 },
];
/** Under any cap, a sudden rise breaks a service's tail, and hides from a source that shows only a rate. */
const SUDDEN: readonly Load[] = [
  { seconds: 280, at: (t) => [0.4, 0.85, 0.4, 0.65, 0.3, 0.95, 0.55][Math.floor(t / 40)] ?? 0.55 },
];

/** A run may come this near its objective for free, and pays this much of the ideal saving for each share beyond. */
const SAFE_STRAIN = 0.7;
const LATENESS_COST = 2;
/** Where ideal caps save less than this, a share of their saving is mostly noise. */
const LEAST_IDEAL_SHARE = 0.05;

export interface Lesson {
  readonly name: string;
  readonly studies: readonly Study[];
  readonly weight: number;
}

function studiesOf(condition: Condition, loads: readonly Load[], seed: number): Study[] {
  return CPUS.flatMap((cpu, index) =>
    loads.map(({ seconds, at }, load) => {
      const trace = new Trace(Array.from({ length: seconds * 2 + 1 }, (_, i) => ({ seconds: i / 2, rate: at(i / 2) })));
      const peakShare = (condition.peakShare ?? STUDY_DEFAULTS.peakShare) * trace.peakRate;
      return {
        raplWindowSeconds: index === load ? 0 : 1,
        ...condition,
        cpu,
        trace,
        peakShare,
        seed: seed * 100 + index * 10 + load,
      };
    }),
  );
}

export function lessons(seed: number): Lesson[] {
  const all = [...SMOOTH, ...SUDDEN];
  const steady = (share: number): Load => ({ seconds: 30, at: () => share });
  return [
    ...Object.entries<Condition>(CONDITIONS).map(([name, condition]) => ({
      name,
      studies: studiesOf(condition, condition.service || name === 'only a rate' ? SMOOTH : all, seed),
      weight: name === 'plain' || name === 'rough' ? 4 : 1,
    })),
    {
      name: 'the rough grid',
      studies: ROUGH_GRID.flatMap(([, condition], index) =>
        studiesOf(condition, all, seed + index).filter((_, i) => i % 6 === index % 6),
      ),
      weight: 3,
    },
    { name: 'a cold start', studies: studiesOf({}, [0.12, 0.35, 0.6, 0.85].map(steady), seed), weight: 2 },
    { name: 'a cold start of 60 hosts', studies: studiesOf({ hosts: 60 }, [0.12, 0.5].map(steady), seed), weight: 1 },
  ];
}

export interface Mark {
  /** The mean share of the ideal saving. */
  readonly share: number;
  readonly worstStrain: number;
  /** The share, less the cost of coming near or past an objective. */
  readonly merit: number;
}

function mark({ studies }: Lesson, strategy: StrategyKind): Mark {
  const runs = studies.map((study) => {
    const outcome = outcomeOf(study, strategy);
    const { joules, uncappedJoules, idealJoules, worstDelaySeconds } = outcome;
    const idealSaving = Math.max(uncappedJoules - idealJoules, uncappedJoules * LEAST_IDEAL_SHARE);
    return {
      share: (uncappedJoules - joules) / idealSaving,
      strain: strainOf(study, { ...outcome, p99DelaySeconds: worstDelaySeconds }),
    };
  });
  return {
    share: mean(runs.map(({ share }) => share)),
    worstStrain: Math.max(...runs.map(({ strain }) => strain)),
    merit: mean(runs.map(({ share, strain }) => share - LATENESS_COST * Math.max(0, strain - SAFE_STRAIN))),
  };
}

export interface Marks {
  /** The weighted mean over the lessons. */
  readonly merit: number;
  readonly lessons: readonly (Mark & { readonly name: string })[];
}

export function marksOf(tuning: Tuning, seed: number): Marks {
  const marked = lessons(seed).map((lesson) => ({ ...lesson, ...mark(lesson, strategyKind(CONTROL, tuning)) }));
  return {
    merit: sum(marked.map(({ merit, weight }) => merit * weight)) / sum(marked.map(({ weight }) => weight)),
    lessons: marked.map(({ name, share, worstStrain, merit }) => ({ name, share, worstStrain, merit })),
  };
}
