import { sum } from '../model/numbers.ts';

/** This much of the split is always even, so that a starved package can show that it wants more. */
const EVEN_SHARE = 0.1;
/** Under a cap, a package draws its limit whether it needs it or not. Busy time tells the two apart. */
const BUSY_WEIGHT = 0.5;
const SMOOTHING = 0.5;
/** A smaller move of a share is not worth a write. */
const LEAST_MOVE = 0.01;

export interface PackageLoad {
  readonly watts: number;
  readonly busy: number | null;
}

/** Divides a host's cap among its packages. Each gets a base for being awake; the rest follows the load. */
export class Split {
  #smoothed: number[];
  #shares: readonly number[];
  #baseWatts: number | null = null;

  constructor(packages: number) {
    this.#shares = this.#smoothed = new Array<number>(packages).fill(1 / packages);
  }

  observe(loads: readonly PackageLoad[]): void {
    const count = this.#shares.length;
    const baseWatts = this.#baseWatts ?? sum(loads.map(({ watts }) => watts)) / count / 2;
    const demands = loads.map(({ watts, busy }) => Math.max(watts - baseWatts, 1) * (1 + BUSY_WEIGHT * (busy ?? 0)));
    const total = sum(demands);
    this.#smoothed = this.#smoothed.map((share, i) => {
      const wanted = EVEN_SHARE / count + ((1 - EVEN_SHARE) * (demands[i] ?? 0)) / total;
      return share + SMOOTHING * (wanted - share);
    });
    if (this.#smoothed.some((share, i) => Math.abs(share - (this.#shares[i] ?? 0)) > LEAST_MOVE)) {
      this.#shares = this.#smoothed;
    }
  }

  /** Parts that add up to `capWatts`, none above its ceiling. The ceilings must add up to more than the cap. */
  divide(capWatts: number, floorWatts: number | null, ceilingsWatts: readonly number[]): number[] {
    const baseWatts = (this.#baseWatts = Math.min(floorWatts ?? capWatts / 2, capWatts) / ceilingsWatts.length);
    const parts = ceilingsWatts.map((ceiling) => Math.min(baseWatts, ceiling));
    // Each round either hands out all that is left or fills a package.
    for (let round = 0; round < parts.length; round++) {
      const open = this.#shares.map((share, i) => ((parts[i] ?? 0) < (ceilingsWatts[i] ?? 0) ? share : 0));
      const wattsPerShare = (capWatts - sum(parts)) / sum(open);
      if (!Number.isFinite(wattsPerShare)) break;
      open.forEach((share, i) => (parts[i] = Math.min((parts[i] ?? 0) + share * wattsPerShare, ceilingsWatts[i] ?? 0)));
    }
    return parts;
  }
}
