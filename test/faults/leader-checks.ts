import type { Raft } from '../../node/consensus/core/raft.ts';
import type { Grant } from '../../node/control/protocol.ts';
import { demand, type World } from './world.ts';

/** A leader forgets a host that has been silent for three intervals. */
const REMEMBERED_MS = 2900;

/** What must be true of every grant that one agent sends. */
export class LeaderChecks {
  readonly #world: World;
  /** By host: when a report of its came, if its job was then really past its objective. */
  readonly #late = new Map<string, { readonly term: number; readonly atMs: number }>();

  constructor(world: World) {
    this.#world = world;
  }

  heard(host: string, term: number, trulyLate: boolean): void {
    if (trulyLate) this.#late.set(host, { term, atMs: this.#world.nowMs });
    else this.#late.delete(host);
  }

  granting({ id, term, leader }: Raft, grant: Grant): void {
    demand(leader !== null && term === grant.term, () => `grants are fenced: ${id} grants, and does not lead`);
    for (const [host, late] of grant.token ? this.#late : []) {
      const known = late.term === term && this.#world.nowMs - late.atMs < REMEMBERED_MS;
      demand(!known, () => `a job is as late as its latest part: ${id} gave a token while ${host} was late`);
    }
  }
}
