// Figures for an answer: rounded, and null where nothing is known.
import { round, sum } from './numbers.ts';

export type MaybeNumber = number | null | undefined;

/** Of those that are known; null if none is. */
function fold(figures: readonly MaybeNumber[], how: (known: number[]) => number): number | null {
  const known = figures.filter((figure) => typeof figure === 'number');
  return known.length === 0 ? null : round(how(known), 3);
}
export const total = (...figures: MaybeNumber[]): number | null => fold(figures, sum);
export const highest = (...figures: MaybeNumber[]): number | null => fold(figures, (known) => Math.max(...known));
