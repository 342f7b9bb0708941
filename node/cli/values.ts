// Parsers for the values of flags. Commander prints their complaint after the flag's name.
import { InvalidArgumentError } from 'commander';
import { formatDuration, parseDurationMs } from '../config/fields.ts';

export function durationMs(leastMs: number, mostMs: number): (text: string) => number {
  return (text) => {
    const ms = text === '0' ? 0 : parseDurationMs(text);
    if (ms !== null && ms >= leastMs && ms <= mostMs) return ms;
    throw new InvalidArgumentError(
      `Expected a duration with its unit, from ${formatDuration(leastMs)} to ${formatDuration(mostMs)}.`,
    );
  };
}

export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Expected a whole number from ${least} to ${most}.`);
  };
}

export function watts(text: string): number {
  const value = Number(/^(\d+(?:\.\d+)?) ?W?$/i.exec(text)?.[1]);
  if (value > 0) return value;
  throw new InvalidArgumentError('Expected watts above zero, such as 5 or 2.5.');
}

/** `5%` as 0.05. The sign is required, since `1` could mean 1% or all. */
export function share(leastPercent: number, mostPercent: number): (text: string) => number {
  return (text) => {
    const percent = text === '0' ? 0 : Number(/^(\d+(?:\.\d+)?) ?%$/.exec(text)?.[1]);
    if (percent >= leastPercent && percent <= mostPercent) return percent / 100;
    throw new InvalidArgumentError(`Expected a percentage with its sign, from ${leastPercent}% to ${mostPercent}%.`);
  };
}
