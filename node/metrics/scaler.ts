import type { ReplicaChange } from '../control/elastic/state.ts';
import type { FlowReader } from './flow-meter.ts';

/** Changes the replicas of one job. */
export interface Scaler {
  /**
   * Resolves once the request has been taken; the job may change much later. It rejects with a message that is fit
   * for anyone who may read the status.
   */
  scale(changes: readonly ReplicaChange[], signal: AbortSignal): Promise<void>;
}

/** One job on an engine that shows its operators and can scale them. Nothing connects before the first call. */
export interface JobEngine extends FlowReader, Scaler {
  close(): void;
}
