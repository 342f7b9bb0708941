// The production managers and coordinator over modelled jobs, a second at a time, with a Raft that commits at once.
import type { ElasticConfig } from '../../node/config/elastic.ts';
import { ElasticCoordinator } from '../../node/control/elastic/coordinator.ts';
import { LocalManager } from '../../node/control/elastic/local-manager.ts';
import type { ManagerReport } from '../../node/control/elastic/proposals.ts';
import type { JobStanding } from '../../node/control/elastic/standing.ts';
import { FIRST_ELASTIC_STATE, withStep, type Action } from '../../node/control/elastic/state.ts';
import { seededRandom } from '../../node/model/random.ts';
import type { ModelledChain } from './elastic-job.ts';

const HOST = 'host-1';

export class ElasticSite {
  readonly jobs: ReadonlyMap<string, ModelledChain>;
  state = FIRST_ELASTIC_STATE;
  seconds = 0;
  cpuBusy = 0.5;
  /** Laid over every job's standing. */
  circumstances: Partial<JobStanding> = {};
  /** The scaler. It gives the cause of a failure, or null. */
  carryOut = ({ job, changes }: Action): string | null => {
    this.jobs.get(job)?.rescale(changes);
    return null;
  };

  readonly #settings: ElasticConfig;
  readonly #managers = new Map<string, LocalManager>();
  #coordinator: ElasticCoordinator;
  #carriedOut = 0;

  constructor(jobs: ReadonlyMap<string, ModelledChain>, settings: ElasticConfig) {
    this.jobs = jobs;
    this.#settings = settings;
    for (const job of jobs.keys())
      this.#managers.set(job, new LocalManager({ job, host: HOST }, settings, seededRandom(1)));
    this.#coordinator = this.#coordinatorOf(1);
  }

  electAnother(): void {
    this.#coordinator = this.#coordinatorOf(this.#coordinator.term + 1);
  }

  /** Runs the jobs, and gives their managers' reports if a period has ended. */
  runOneSecond(rateOf: (job: string) => number): ManagerReport[] {
    for (const [job, chain] of this.jobs) chain.runOneSecond(rateOf(job));
    if ((1000 * ++this.seconds) % this.#settings.period !== 0) return [];
    const period = { capped: typeof this.circumstances.cappedHost === 'string', cpuBusy: this.cpuBusy, neighbours: [] };
    return [...this.#managers].map(([job, manager]) =>
      manager.report({ ...period, flow: this.jobs.get(job)?.readFlow() ?? null }),
    );
  }

  lead(reports: readonly ManagerReport[]): void {
    const [coordinator, nowMs] = [this.#coordinator, 1000 * this.seconds];
    for (const report of reports) coordinator.hear(HOST, report, nowMs);
    const standings = new Map<string, JobStanding>();
    for (const [job, { standing }] of this.jobs)
      if (standing) standings.set(job, { ...standing, ...this.circumstances });
    const { state } = this;
    const step = coordinator.tick({ nowMs, wallMs: nowMs, state, standings, openHosts: new Set([HOST]), bar: null });
    if (step) this.state = withStep(state, step);
    else if (state.flight?.term === coordinator.term && state.revision !== this.#carriedOut) {
      this.#carriedOut = state.revision;
      coordinator.answered(this.carryOut(state.flight.action));
    }
  }

  #coordinatorOf(term: number): ElasticCoordinator {
    return new ElasticCoordinator(term, new Map([...this.jobs.keys()].map((job) => [job, this.#settings])));
  }
}
