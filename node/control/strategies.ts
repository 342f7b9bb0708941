import type { ControlConfig } from '../config/control.ts';
import { CurveStrategy } from './curve/curve-strategy.ts';
import type { StrategyKind } from './strategy.ts';

export function strategyKind(config: ControlConfig): StrategyKind {
  return { name: config.strategy, forHost: (memory) => new CurveStrategy(config.interval, memory) };
}
