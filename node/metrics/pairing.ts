// Which counters of records belong to which backlog: those that agree with it on the labels that both figures have.
import { type Labels, labelsOf } from './labels.ts';

/** A label with no value in common, such as the `instance` of two exporters, tells nothing about parts. */
function sharedLabels(processed: readonly Labels[], backlog: readonly Labels[]): string[] {
  const counted = new Set(processed.flatMap((labels) => [...labels].map((label) => JSON.stringify(label))));
  const shared = backlog.flatMap((labels) => [...labels].filter((label) => counted.has(JSON.stringify(label))));
  return [...new Set(shared.map(([name]) => name))].sort();
}

export class Pairing {
  #processed = new Map<string, string>();
  #backlog = new Map<string, string>();

  /** Series seldom change, so labels are seldom parsed. */
  update(processed: readonly string[], backlog: readonly string[]): void {
    const isSame = (names: readonly string[], parts: Map<string, string>): boolean =>
      names.length === parts.size && names.every((name) => parts.has(name));
    if (isSame(processed, this.#processed) && isSame(backlog, this.#backlog)) return;
    const [ofProcessed, ofBacklog] = [processed.map(labelsOf), backlog.map(labelsOf)];
    const shared = sharedLabels(ofProcessed, ofBacklog);
    const partsOf = (names: readonly string[], labels: Labels[]): Map<string, string> =>
      new Map(names.map((name, i) => [name, JSON.stringify(shared.map((label) => labels[i]?.get(label)))]));
    [this.#processed, this.#backlog] = [partsOf(processed, ofProcessed), partsOf(backlog, ofBacklog)];
  }

  /** A name for the part of the job that a series belongs to. */
  partOf(key: 'processed' | 'backlog', series: string): string {
    return (key === 'processed' ? this.#processed : this.#backlog).get(series) ?? '';
  }
}
