import { reservedWatts, type BudgetTable } from '../../node/control/budget/table.ts';
import { sum } from '../../node/model/numbers.ts';
import { demand, type World } from './world.ts';

export const ORIGINAL_WATTS = 150;

/** Holds the hosts' true limits against the budget, at every moment at which either changes. */
export class Auditor {
  readonly #world: World;
  /** By host name: the most that its limit can be, which is what a crash or a lapsed lease would leave. */
  readonly #limits = new Map<string, number>();
  #version = 0;
  #recovered = false;
  /** Made when every host has acknowledged its share, and void when the budget or the members change. */
  #promise: { readonly watts: number; readonly hosts: readonly string[] } | null = null;

  constructor(world: World) {
    this.#world = world;
  }

  limitsWatts(hosts: readonly string[]): number {
    return sum(hosts.map((host) => this.#limits.get(host) ?? ORIGINAL_WATTS));
  }

  limited(host: string, watts: number): void {
    if (this.#promise && watts > (this.#limits.get(host) ?? ORIGINAL_WATTS)) this.#world.count('allowances raised');
    this.#limits.set(host, watts);
    this.#check();
  }

  /** A recovery may forget commits, or leave two clusters, so from then on only the final state is judged. */
  committed({ version, watts, entries }: BudgetTable, epoch: number): void {
    this.#recovered ||= epoch > 0;
    if (this.#recovered) this.#promise = null;
    if (this.#recovered || version <= this.#version) return;
    this.#version = version;
    const hosts = entries.map(({ host }) => host).sort();
    if (this.#promise?.watts !== watts || this.#promise.hosts.join() !== hosts.join()) this.#promise = null;
    if (watts !== null && entries.every(({ firm }) => firm) && reservedWatts(entries) <= watts)
      this.#promise = { watts, hosts };
    this.#check();
  }

  #check(): void {
    if (!this.#promise) return;
    const { watts, hosts } = this.#promise;
    const totalWatts = this.limitsWatts(hosts);
    demand(totalWatts <= watts, () => `the budget holds: the limits add up to ${totalWatts} W of ${watts} W`);
  }
}
