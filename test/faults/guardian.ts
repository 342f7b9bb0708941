import type { JournalEntry } from '../../node/power/journal-format.ts';
import type { GuardianPort } from '../../node/power/ports.ts';
import { guardianRestores } from '../../node/power/restore.ts';
import type { Rig } from './rig.ts';
import type { World } from './world.ts';

const AGAIN_MS = 1000;
const RESTART_MS = 100;

export interface Guarded {
  readonly nowMs: number;
  readonly responsive: boolean;
  trueMs(ownMs: number): number;
}

/** One agent's guardian, by its contract. It keeps its own time, so it acts while that agent is frozen. */
export class ModelledGuardian implements GuardianPort {
  running = true;
  /** In true time. */
  untilMs = 0;
  readonly #rig: Rig;
  readonly #agent: Guarded;
  readonly #world: World;
  #entries: readonly JournalEntry[] = [];
  #timerMs = Infinity;
  #ended = false;

  constructor(rig: Rig, agent: Guarded, world: World) {
    [this.#rig, this.#agent, this.#world] = [rig, agent, world];
  }

  start(): Promise<void> {
    return Promise.resolve();
  }

  watch(entries: readonly JournalEntry[]): void {
    this.#entries = entries;
    this.#wakeAt(this.untilMs);
  }

  renew(untilMs: number): void {
    this.untilMs = this.#agent.trueMs(untilMs);
    this.#wakeAt(this.untilMs);
  }

  close(): Promise<void> {
    this.loseAgent();
    return Promise.resolve();
  }

  /** Its input ends. */
  loseAgent(): void {
    if (this.running) this.#restore();
    this.kill(false);
  }

  /** An agent that lives starts another as soon as it can, and tells that one everything. */
  kill(replaced: boolean): void {
    this.running = false;
    this.#ended ||= !replaced;
    if (this.#ended) return;
    this.#world.after(RESTART_MS, () => {
      if (this.#ended || !this.#agent.responsive) return this.kill(true);
      this.running = true;
      this.#wakeAt(this.untilMs);
    });
  }

  /** A timer that is too early is left to fire and set the next. */
  #wakeAt(atMs: number): void {
    if (this.#entries.length === 0 || atMs >= this.#timerMs) return;
    this.#timerMs = atMs;
    this.#world.after(Math.max(0, atMs - this.#world.nowMs) + 0.01, () => {
      if (this.#timerMs !== atMs) return;
      this.#timerMs = Infinity;
      if (!this.running) return;
      const { nowMs } = this.#world;
      if (nowMs >= this.untilMs) this.#restore();
      this.#wakeAt(nowMs < this.untilMs ? this.untilMs : nowMs + AGAIN_MS);
    });
  }

  #restore(): void {
    const { cpu, witness } = this.#rig;
    for (const entry of cpu.writeFault === 'refused' ? [] : this.#entries) {
      const found = cpu.read(entry.file);
      if (!guardianRestores(entry, found)) continue;
      // Nothing could tell what a clamp makes of this write from another writer's limit.
      if (cpu.writeFault === 'clamped' && Number(entry.original) < Number(found)) continue;
      if (found !== entry.original) this.#world.count('writes by guardians');
      witness.guardianWrites(() => cpu.write(entry.file, entry.original));
    }
  }
}
