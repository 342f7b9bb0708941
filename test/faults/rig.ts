import { controlSchema, type ControlConfig } from '../../node/config/control.ts';
import type { VerificationConfig } from '../../node/config/verification.ts';
import { Cpu, IDLE_WATTS } from './cpu.ts';
import { Folders } from './folders.ts';
import type { ModelledGuardian } from './guardian.ts';
import { Job } from './job.ts';
import { Source, type OBJECTIVES } from './source.ts';
import { Witness } from './witness.ts';
import type { World } from './world.ts';

export const CONTROL = controlSchema.parse({ mode: 'enforce', lease: '5s', search: { wait: '2s', stepWatts: 8 } });

/** What is in every host's file. */
export interface Capping extends Pick<ControlConfig, 'strategy' | 'budgetWatts'> {
  readonly verification?: VerificationConfig;
  readonly objective: keyof typeof OBJECTIVES;
  /** How likely each host is to have these settings of its own. */
  readonly observeShare: number;
  readonly regulateShare: number;
}

/** All of a host that has to do with power and outlives its agent: settings, hardware, files and work. */
export class Rig {
  readonly name: string;
  readonly capping: Capping;
  readonly control: ControlConfig;
  readonly floorWatts: number | undefined;
  readonly cpu = new Cpu();
  readonly folder = new Folders();
  readonly job: Job;
  readonly source: Source;
  readonly witness: Witness;
  /** That of the last agent. */
  guardian: ModelledGuardian | null = null;

  constructor(name: string, world: World, capping: Capping) {
    const { strategy, budgetWatts, objective, observeShare, regulateShare } = capping;
    const mode = world.chance(observeShare) ? 'observe' : 'enforce';
    const withoutLeader = world.chance(regulateShare) ? 'regulate' : 'restore';
    [this.name, this.capping] = [name, capping];
    this.control = { ...CONTROL, strategy, budgetWatts, mode, withoutLeader };
    this.floorWatts = world.chance(0.3) ? IDLE_WATTS + world.pick([2, 8]) : undefined;
    this.job = new Job(world, this.cpu);
    this.source = new Source(this.job, this.cpu, objective);
    this.witness = new Witness(this, world);
  }

  cutPower(): void {
    this.guardian?.kill(false);
    this.folder.losePower();
    this.cpu.reboot();
  }
}
