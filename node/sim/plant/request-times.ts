// A host that serves requests is a queue with exponential times, so a slower CPU lengthens the tail long before it
// saturates: the mean time is the service time over the speed that the load leaves spare.
import type { HistogramBucket } from '../../model/histogram.ts';

/** Prometheus's default buckets. */
const DEFAULT_EDGES_SECONDS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, Infinity];
/** A saturated host's queue is the job's backlog, which is counted apart. */
const LEAST_SPARE_SPEED = 0.005;

export interface ServiceSpec {
  /** Of one request on an idle, uncapped host. */
  readonly serviceSeconds: number;
  /** The objective. The histogram has a bucket that ends there. */
  readonly maxLatencySeconds: number;
  readonly quantile: number;
}

/** The spare speed at which a host just keeps the objective. */
export function neededSpareSpeed({ serviceSeconds, maxLatencySeconds, quantile }: ServiceSpec): number {
  return (-Math.log(1 - quantile) * serviceSeconds) / maxLatencySeconds;
}

/** One host's histogram of request times. */
export class RequestTimes {
  /** Counts since the start. */
  buckets: readonly HistogramBucket[];
  /** The objective's quantile of the latest requests, as a gauge would show it. */
  quantileSeconds = 0;
  readonly #spec: ServiceSpec;

  constructor(spec: ServiceSpec) {
    this.#spec = spec;
    const edges = [...new Set([...DEFAULT_EDGES_SECONDS, spec.maxLatencySeconds])].sort((a, b) => a - b);
    this.buckets = edges.map((leSeconds) => ({ leSeconds, count: 0 }));
  }

  /** Of all requests so far, those that took longer than the objective. */
  get slowShare(): number {
    const within = this.buckets.find(({ leSeconds }) => leSeconds === this.#spec.maxLatencySeconds)?.count ?? 0;
    return 1 - within / (this.buckets.at(-1)?.count ?? 0) || 0;
  }

  /** `requests` came while the backlog was `queuedSeconds` long. */
  add(requests: number, spareSpeed: number, queuedSeconds: number): void {
    const meanSeconds = this.#spec.serviceSeconds / Math.max(LEAST_SPARE_SPEED, spareSpeed);
    this.quantileSeconds = queuedSeconds - Math.log(1 - this.#spec.quantile) * meanSeconds;
    this.buckets = this.buckets.map(({ leSeconds, count }) => ({
      leSeconds,
      count: count + requests * (1 - Math.exp(-Math.max(0, leSeconds - queuedSeconds) / meanSeconds)),
    }));
  }
}
