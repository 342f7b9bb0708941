// Utility and juice are from Henge (Kalim, Xu, Bathey, Meherwal and Gupta, 2018).
import { DEFAULT_MAX_DELAY_SECONDS, plainIntent, type Intent } from '../model/intent.ts';
import { sum } from '../model/numbers.ts';
import type { JobSample } from '../model/sample.ts';

/** How a job is doing. Null means unknown. */
export interface Service {
  readonly delaySeconds: number | null;
  readonly latencySeconds: number | null;
  /** The share of the input that gets processed. */
  readonly juice: number | null;
}

function delayShare(maxDelaySeconds: number, { delaySeconds, juice }: Service): number | null {
  if (delaySeconds === null) return juice;
  return delaySeconds <= maxDelaySeconds ? 1 : juice;
}

/** From 0 to the priority: the mean share to which the objectives are met, of those that can be judged. */
export function utilityOf(intent: Intent, service: Service): number | null {
  const { priority, maxLatencySeconds, minJuice } = intent;
  const maxDelaySeconds =
    intent.maxDelaySeconds ?? ((maxLatencySeconds ?? minJuice) ? null : DEFAULT_MAX_DELAY_SECONDS);
  // Where the source gives no latency, the time in the backlog is the part of it that is known.
  const latencySeconds = service.latencySeconds ?? service.delaySeconds;
  const shares = [
    maxDelaySeconds === null ? null : delayShare(maxDelaySeconds, service),
    maxLatencySeconds === null || latencySeconds === null ? null : maxLatencySeconds / latencySeconds,
    minJuice === null || service.juice === null ? null : service.juice / minJuice,
  ].flatMap((share) => (share === null ? [] : Math.min(1, share)));
  return shares.length === 0 ? null : (priority * sum(shares)) / shares.length;
}

/** A job is served as well as the worst of its hosts says. */
export function serviceOf(shares: readonly JobSample[]): Service {
  const worst = (pick: (share: JobSample) => number | null | undefined, how: typeof Math.max): number | null => {
    const known = shares.flatMap((share) => pick(share) ?? []);
    return known.length === 0 ? null : how(...known);
  };
  return {
    delaySeconds: worst((share) => share.delaySeconds, Math.max),
    latencySeconds: worst((share) => share.latencySeconds, Math.max),
    juice: worst((share) => share.juice, Math.min),
  };
}

/** The intent under which a host runs its share of a job. */
export function intentOf(share: JobSample): Intent {
  return share.intent ?? plainIntent(share.maxDelaySeconds);
}
