import type { JobTokensAnswer } from '../api/tokens-answer.ts';
import { Leader, type LeaderEffect, type LeaderEvent, type Mandate } from '../control/leader.ts';
import type { Grant } from '../control/protocol.ts';
import type { StrategyKind } from '../control/strategy.ts';
import { commitInTime } from './commit.ts';
import type { Parts } from './parts.ts';

type LeaderParts = Pick<Parts, 'config' | 'replica' | 'view' | 'clock'> & {
  readonly strategy: StrategyKind;
  readonly send: (peerId: string, grant: Grant) => void;
};

/** Drives the leader's step from Raft and the mesh. */
export class LeaderLoop {
  readonly #parts: LeaderParts;
  readonly #leader: Leader;

  constructor(parts: LeaderParts) {
    const { config, strategy, replica } = parts;
    this.#parts = parts;
    const settings = { intervalMs: config.control.interval, strategy, verification: config.verification };
    this.#leader = new Leader(settings, Math.random);
    replica.watch(() => this.dispatch({ kind: 'cluster' }));
  }

  tokens(): JobTokensAnswer[] | null {
    return this.#leader.tokens(this.#mandate());
  }

  dispatch(event: LeaderEvent): void {
    for (const effect of this.#leader.step(this.#parts.clock(), this.#mandate(), event)) this.#perform(effect);
  }

  #mandate(): Mandate {
    const { replica } = this.#parts;
    const { leadership, state, members } = replica;
    return { term: leadership.term, quorumAgeMs: replica.quorumAgeMs(), state, members };
  }

  #perform(effect: LeaderEffect): void {
    const { replica, view, clock, send } = this.#parts;
    if (effect.kind === 'heard') view.record(effect.host, effect.sample, clock());
    else if (effect.kind === 'grant') send(effect.toId, effect.grant);
    else {
      const settle = (): void => this.dispatch({ kind: 'settled', command: effect.command });
      commitInTime(replica, effect.command).then(settle, settle);
    }
  }
}
