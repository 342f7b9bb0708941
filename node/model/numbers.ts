export function clamp(value: number, least: number, most: number): number {
  return Math.min(most, Math.max(least, value));
}

export function sum(values: readonly number[]): number {
  let total = 0;
  for (const value of values) total += value;
  return total;
}

export function mean(values: readonly number[]): number {
  return sum(values) / values.length;
}

/** The nearest-rank quantile, `share` from 0 to 1; null for no values. */
export function quantile(values: ArrayLike<number>, share: number): number | null {
  const sorted = Float64Array.from(values).sort();
  return sorted[Math.max(0, Math.ceil(share * sorted.length) - 1)] ?? null;
}

export function round(value: number, decimals: number): number {
  const scale = 10 ** decimals;
  return Math.round(value * scale) / scale;
}

/** The `to` of `points` where their rising `from` is `at`: on the line between two of them, and level past either end. */
export function interpolate<Key extends PropertyKey>(
  points: readonly Readonly<Record<Key, number>>[],
  from: Key,
  to: Key,
  at: number,
): number {
  let below;
  for (const above of points) {
    if (at <= above[from]) {
      if (!below) return above[to];
      return below[to] + ((above[to] - below[to]) * (at - below[from])) / (above[from] - below[from]);
    }
    below = above;
  }
  return below?.[to] ?? NaN;
}
