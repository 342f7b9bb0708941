export const PUBLISHED_STRATEGIES = ['linear', 'parallel', 'binary'] as const;
export const STRATEGIES = ['curve', ...PUBLISHED_STRATEGIES] as const;
export type StrategyName = (typeof STRATEGIES)[number];
