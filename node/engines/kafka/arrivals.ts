// When a partition's records became readable, from the history of its end offset. Unlike the records' own timestamps,
// this owes nothing to a producer's clock.

interface EndOffset {
  readonly atMs: number;
  readonly end: number;
}

const MOST_POINTS = 64;
/** Fewer records than this give no rate to reckon back by. */
const LEAST_RECORDS = 10;

function reachedMs(from: EndOffset, to: EndOffset, end: number): number {
  return from.atMs + ((to.atMs - from.atMs) * (end - from.end)) / (to.end - from.end);
}

export class PartitionArrivals {
  readonly #first: EndOffset;
  readonly #points: EndOffset[];

  constructor(end: number, atMs: number) {
    this.#first = { atMs, end };
    this.#points = [this.#first];
  }

  /** `end` never falls. */
  add(end: number, atMs: number): void {
    if (this.#points.at(-2)?.end === end) this.#points.pop();
    this.#points.push({ atMs, end });
    if (this.#points.length > MOST_POINTS) this.#points.splice(this.#leastTelling(), 1);
  }

  forgetBefore(offset: number): void {
    while ((this.#points[1]?.end ?? Infinity) <= offset) this.#points.shift();
  }

  /** The latest that the record can have come. For one older than the history, that is the history's start. */
  latestMs(offset: number): number {
    const index = this.#points.findIndex(({ end }) => end > offset);
    const [from, to] = [this.#points[index - 1], this.#points[index]];
    return from && to ? reachedMs(from, to, offset + 1) : (to?.atMs ?? Infinity);
  }

  /** Reckons back from the history's start by the rate of arrival, or on a quiet partition by `otherPerSecond`. */
  likelyMs(offset: number, otherPerSecond: number): number {
    const [oldest = this.#first, newest = this.#first] = [this.#points[0], this.#points.at(-1)];
    const [older, arrived] = [oldest.end - offset - 1, newest.end - this.#first.end];
    const perMs = arrived >= LEAST_RECORDS ? arrived / (newest.atMs - this.#first.atMs) : otherPerSecond / 1000;
    return this.latestMs(offset) - (older > 0 && perMs > 0 ? older / perMs : 0);
  }

  /** The inner point whose loss moves the dates least. */
  #leastTelling(): number {
    const errorsMs = this.#points.map(({ atMs, end }, index) => {
      const [from, to] = [this.#points[index - 1], this.#points[index + 1]];
      return from && to ? Math.abs(reachedMs(from, to, end) - atMs) : Infinity;
    });
    return errorsMs.indexOf(Math.min(...errorsMs));
  }
}
