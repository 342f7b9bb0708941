import type { JobReading } from '../../model/readings.ts';
import type { Rates } from './rates.ts';

/** Long against a spell of overload, which must not pass for a smaller share of the job. */
const SHARE_MEMORY_SECONDS = 60;
/** A task that is busy for less of the time has no queue before it. */
const QUEUEING_BUSY = 0.9;

/**
 * The job's backlog in this host's own records: those that wait outside the job, times the records that this host
 * handles for each, plus those that wait for this host in Flink's buffers. The buffers can hide an overload from
 * `pendingRecords` for many seconds, but it shows at once as a host that no longer keeps step with the sources.
 */
export class HostBacklog {
  #hostRecords = 0;
  #jobRecords = 0;
  #buffered = 0;

  next(rates: Rates, seconds: number): Pick<JobReading, 'backlog' | 'backlogGrowth'> {
    const { throughput, jobThroughput, pending, busy } = rates;
    const kept = Math.exp(-seconds / SHARE_MEMORY_SECONDS);
    this.#hostRecords = this.#hostRecords * kept + throughput * seconds;
    this.#jobRecords = this.#jobRecords * kept + jobThroughput * seconds;
    const share = this.#jobRecords > 0 ? this.#hostRecords / this.#jobRecords : 1;

    const shortfall = share * jobThroughput - throughput;
    const queueing = busy !== null && busy >= QUEUEING_BUSY;
    const bufferGrowth = queueing || this.#buffered > 0 ? shortfall : 0;
    this.#buffered = queueing ? Math.max(0, this.#buffered + shortfall * seconds) : 0;

    if (pending === null) return { backlog: null, backlogGrowth: null };
    return { backlog: share * pending.records + this.#buffered, backlogGrowth: share * pending.growth + bufferGrowth };
  }
}
