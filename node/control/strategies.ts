import type { ControlConfig } from '../config/control.ts';
import { CurveStrategy } from './curve/curve-strategy.ts';
import { DirectedStrategy } from './published/directed-strategy.ts';
import { Regulator } from './published/regulator.ts';
import type { StrategyKind } from './strategy.ts';

export function strategyKind({ strategy: name, interval, search }: ControlConfig): StrategyKind {
  if (name === 'curve') return { name, forHost: (memory) => new CurveStrategy(interval, memory) };
  return {
    name,
    forHost: (memory) => new DirectedStrategy(memory),
    forLeader: () => new Regulator(name, search, interval),
  };
}
