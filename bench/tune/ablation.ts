// Each rule of the default strategy, as the values that switch it off.
import { TUNING, type Tuning } from '../../node/control/tuning.ts';

export const WITHOUT: Readonly<Record<string, Partial<Tuning>>> = {
  'Learn what a cap yields': { leastYield: 1 },
  'Headroom where no backlog shows': { blindHeadroom: 0.001, boostGrowth: 12 },
  'More headroom where no busy time shows': { unmeasuredHeadroom: TUNING.blindHeadroom },
  'Catch up gently': { catchUpLinear: 0 },
  'Catch up hard near the objective': { catchUpCubic: 0 },
  'Add ever more while a stall lasts': { boostGrowth: 1 },
  'Serve a long objective at the mean rate': { levelLateness: 1e-9 },
  'Guess below the lowest point': { slopeDown: 0 },
  'Land softly': { softLanding: 0 },
  'Start with a long step': { firstStep: TUNING.blindStep },
  'Take long steps while the CPU is not slowed': { freeStep: 0 },
  'Lengthen steps that hold': { stepGrowth: 1 },
  'Step by the slack that shows': { shareOfSlack: 0 },
  'Rest at a limit': { restIntervals: 0 },
  'Rest longer where no backlog shows': { blindRestIntervals: 0 },
  'Short steps near a known limit': { nearLimitStep: TUNING.blindStep },
  'Learn a rhythm': { dipShare: 0 },
  'Latency and pressure: long steps while not slowed': { slackFreeStep: 0 },
  'Latency and pressure: follow the load': { slackSlope: 0 },
};
