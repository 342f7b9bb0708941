// Runs one job's local manager on this host.
import { LocalManager } from '../../control/elastic/local-manager.ts';
import type { ManagerReport } from '../../control/elastic/proposals.ts';
import { MAX_OPERATORS } from '../../control/elastic/state.ts';
import { messageOf } from '../../model/errors.ts';
import type { JobFlow } from '../../model/job-flow.ts';
import { sum } from '../../model/numbers.ts';
import type { JobSample, Sample } from '../../model/sample.ts';
import type { Log } from '../../runtime/log.ts';
import type { ElasticJob } from './elastic-job.ts';

/** This many of a job's hosts read its operators: enough to lose one, and few enough to spare the engine. */
const OPERATOR_MANAGERS = 2;

export interface ManagerParts {
  readonly host: string;
  readonly log: Log;
  readonly send: (report: ManagerReport) => void;
}

export interface ManagerInterval {
  readonly nowMs: number;
  /** Of the live hosts. */
  readonly samples: ReadonlyMap<string, Sample>;
  readonly cpuBusy: number | null;
}

/** An engine that shows no operators is one operator, with a replica on each host that reports the job. */
function flowOfHosts(job: string, intervals: readonly (readonly JobSample[])[]): JobFlow | null {
  const replicas = intervals[0]?.length ?? 0;
  if (replicas === 0 || intervals.some(({ length }) => length !== replicas)) return null;
  const shares = intervals.flat();
  const isKnown = shares.every(({ busy }) => busy !== null);
  const utilisation = isKnown ? sum(shares.map(({ busy }) => busy ?? 0)) / shares.length : null;
  const consumed = sum(shares.map(({ throughput }) => throughput)) / intervals.length;
  return [
    { id: job, name: job, replicas, mostReplicas: null, utilisation, consumed, arrived: null, sent: 0, inputs: [] },
  ];
}

export class ManagerLoop {
  readonly #job: ElasticJob;
  readonly #parts: ManagerParts;
  readonly #manager: LocalManager;
  #period: { fromMs: number; capped: boolean; cpuBusy: number[]; shares: JobSample[][] } | undefined;
  #goneSinceMs: number | null = null;
  #reading = false;
  #failure: string | null = null;

  constructor(job: ElasticJob, parts: ManagerParts) {
    this.#job = job;
    this.#parts = parts;
    this.#manager = new LocalManager({ job: job.name, host: parts.host }, job.settings, Math.random);
  }

  /** Called once an interval. `isChanging` says that an action on this job is in flight. */
  tick({ nowMs, samples, cpuBusy }: ManagerInterval, isChanging: boolean, signal: AbortSignal): void {
    const { name, settings, reader, canScale } = this.#job;
    const { host } = this.#parts;
    const running = [...samples].filter(([, { jobs }]) => jobs.some((job) => job.name === name));
    const hosts = running.map(([other]) => other).sort();
    this.#timeDowntime(nowMs, isChanging && hosts.length === 0);
    const period = (this.#period ??= { fromMs: nowMs, capped: false, cpuBusy: [], shares: [] });
    const manages = canScale && hosts.slice(0, OPERATOR_MANAGERS).includes(host);
    period.capped ||= running.some(([, { capWatts }]) => capWatts !== null);
    if (cpuBusy !== null) period.cpuBusy.push(cpuBusy);
    if (!reader)
      period.shares.push(manages ? running.flatMap(([, { jobs }]) => jobs.filter((job) => job.name === name)) : []);
    if (nowMs - period.fromMs < settings.period || this.#reading) return;

    this.#period = undefined;
    const { capped } = period;
    const meanBusy = period.cpuBusy.length > 0 ? sum(period.cpuBusy) / period.cpuBusy.length : null;
    const neighbours = settings.migrateCommand && hosts.includes(host) ? this.#neighbours(samples) : [];
    const report = (flow: JobFlow | null): void =>
      this.#parts.send(this.#manager.report({ flow, capped, cpuBusy: meanBusy, neighbours }));
    if (manages && reader) void this.#read(signal).then(report);
    else report(flowOfHosts(name, period.shares));
  }

  async #read(signal: AbortSignal): Promise<JobFlow | null> {
    this.#reading = true;
    try {
      const flow = (await this.#job.reader?.read(signal)) ?? null;
      if (flow && flow.length > MAX_OPERATORS) throw new Error(`it has more than ${MAX_OPERATORS}`);
      this.#failure = null;
      return flow;
    } catch (error) {
      const cause = messageOf(error);
      if (cause !== this.#failure && !signal.aborted)
        this.#parts.log.warn({ job: this.#job.name, cause }, "the job's operators cannot be read");
      this.#failure = cause;
      return null;
    } finally {
      this.#reading = false;
    }
  }

  #neighbours(samples: ReadonlyMap<string, Sample>): string[] {
    const { hosts, settings } = this.#job;
    const hasRoom = ({ jobs, mode }: Sample): boolean =>
      mode === 'enforce' && jobs.every(({ busy }) => (busy ?? 0) < settings.utilisation);
    const others = [...samples].filter(([host]) => host !== this.#parts.host && (hosts?.includes(host) ?? true));
    return others.filter(([, sample]) => hasRoom(sample)).map(([host]) => host);
  }

  #timeDowntime(nowMs: number, isGone: boolean): void {
    if (!isGone && this.#goneSinceMs !== null) this.#manager.downtimeSeconds = (nowMs - this.#goneSinceMs) / 1000;
    this.#goneSinceMs = isGone ? (this.#goneSinceMs ?? nowMs) : null;
  }
}
