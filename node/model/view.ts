import type { Sample } from './sample.ts';

export interface Sighting {
  readonly sample: Sample;
  /** When it was taken, on this host's clock. */
  readonly atMs: number;
  /** The host's connection has closed since, or the leader has missed its reports. */
  readonly lost: boolean;
}

/** The newest sample of each host, by name. It is soft state: gossip refills it within seconds. */
export class View {
  readonly #sightings = new Map<string, Sighting>();

  get(host: string): Sighting | undefined {
    return this.#sightings.get(host);
  }

  entries(): Iterable<[string, Sighting]> {
    return this.#sightings.entries();
  }

  record(host: string, sample: Sample, atMs: number): void {
    if (atMs >= (this.#sightings.get(host)?.atMs ?? -Infinity))
      this.#sightings.set(host, { sample, atMs, lost: false });
  }

  lose(host: string): void {
    const sighting = this.#sightings.get(host);
    if (sighting) this.#sightings.set(host, { ...sighting, lost: true });
  }

  keepOnly(hosts: ReadonlySet<string>): void {
    for (const host of this.#sightings.keys()) if (!hosts.has(host)) this.#sightings.delete(host);
  }
}
