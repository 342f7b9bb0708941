import type { ControlConfig } from '../config/control.ts';
import { CurveStrategy } from './curve/curve-strategy.ts';
import { DirectedStrategy } from './published/directed-strategy.ts';
import { Regulator } from './published/regulator.ts';
import type { StrategyKind } from './strategy.ts';
import { TUNING, type Tuning } from './tuning.ts';

export function strategyKind(
  { strategy: name, interval, search }: ControlConfig,
  tuning: Tuning = TUNING,
): StrategyKind {
  if (name === 'curve') return { name, tuning, forHost: (memory) => new CurveStrategy(interval, memory, tuning) };
  return {
    name,
    forHost: (memory) => new DirectedStrategy(memory),
    forLeader: () => new Regulator(name, search, interval),
  };
}
