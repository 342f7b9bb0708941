// The JSON of /v1. Programs depend on it, so it is kept apart from the internal types: add fields, and change none.
import type { WattsOrigin } from '../model/readings.ts';

/** Every figure is null while it is unknown, and all are while the host is not alive. */
export interface NodeAnswer {
  readonly name: string;
  readonly alive: boolean;
  /** Null until the host is admitted. */
  readonly role: 'voter' | 'learner' | null;
  readonly mode: 'observe' | 'enforce' | null;
  readonly watts: number | null;
  readonly wattsOrigin: WattsOrigin | null;
  /** Null while the original limits are in force. */
  readonly capWatts: number | null;
  /** What the strategy would set now. In observe mode this is the advice. */
  readonly proposedWatts: number | null;
  /** Why the cap is where it is. */
  readonly reason: string | null;
  /** Records a second, over all its jobs. */
  readonly throughput: number | null;
  /** From 0 to 1, the highest of its jobs. */
  readonly backPressure: number | null;
  readonly busy: number | null;
  readonly backlog: number | null;
  readonly sampleAgeSeconds: number | null;
}

export interface JobAnswer {
  readonly name: string;
  /** The live hosts that report it. */
  readonly hosts: readonly string[];
  readonly health: 'healthy' | 'strained' | 'held' | 'stalled' | 'late' | 'unknown';
  readonly throughput: number | null;
  readonly backlog: number | null;
  /** The longest backlog on any of its hosts, in seconds of input. */
  readonly delaySeconds: number | null;
  readonly maxDelaySeconds: number;
}

export interface StatusAnswer {
  readonly self: string;
  readonly leader: string | null;
  readonly term: number;
  readonly paused: boolean;
  /** What keeps this agent from taking its part in the cluster. */
  readonly problem: string | null;
  readonly nodes: readonly NodeAnswer[];
  readonly jobs: readonly JobAnswer[];
}

export interface CacheAnswer {
  readonly entries: readonly {
    readonly host: string;
    readonly jobs: readonly string[];
    readonly strategy: string;
    readonly cpu: string | null;
    readonly wattsOrigin: WattsOrigin;
    readonly idleWatts: number | null;
    readonly points: readonly { readonly throughput: number; readonly watts: number }[];
  }[];
}

export interface PauseAnswer {
  readonly paused: boolean;
}
