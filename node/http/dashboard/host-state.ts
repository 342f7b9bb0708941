import type { NodeAnswer, StatusAnswer } from '../../api/answers.ts';
import type { Scope } from './scope.ts';
import type { Tone } from './widgets.tsx';

export interface HostsProps {
  readonly status: StatusAnswer;
  readonly show: (scope: Scope) => void;
}

/** Those that most need a look come first. */
export const STATES = {
  silent: 'bad',
  paused: 'warn',
  trial: 'good',
  capped: 'good',
  uncapped: 'plain',
  observing: 'plain',
} as const satisfies Record<string, Tone>;
export type State = keyof typeof STATES;

export function stateOf(node: NodeAnswer, { paused, pausedHosts }: StatusAnswer): State {
  if (!node.alive) return 'silent';
  if (node.trial) return 'trial';
  if (node.mode === 'observe') return 'observing';
  if (paused || pausedHosts.includes(node.name)) return 'paused';
  return node.capWatts === null ? 'uncapped' : 'capped';
}
