// Parsers for the values of flags. Commander prints their complaint after the flag's name.
import { InvalidArgumentError, Option } from 'commander';
import { formatDuration, parseDurationMs } from '../config/fields.ts';
import { STRATEGIES } from '../model/strategy-names.ts';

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

export function numberFrom(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^[\d.]+(e[-+]?\d+)?$/i.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Expected a number from ${least} to ${most}.`);
  };
}

export function listOf<T>(parse: (text: string) => T): (text: string) => T[] {
  return (text) => text.split(',').map((item) => parse(item.trim()));
}

/** `5%` as 0.05. The sign is required, since `1` could mean 1% or all. */
export function share(leastPercent: number, mostPercent: number): (text: string) => number {
  return (text) => {
    const percent = text === '0' ? 0 : Number(/^(\d+(?:\.\d+)?) ?%$/.exec(text)?.[1]);
    if (percent >= leastPercent && percent <= mostPercent) return percent / 100;
    throw new InvalidArgumentError(`Expected a percentage with its sign, from ${leastPercent}% to ${mostPercent}%.`);
  };
}

/** A flag whose default is written, parsed and shown as a user would type it. */
export function valueOption(flags: string, help: string, parse: (text: string) => unknown, byDefault?: string): Option {
  const option = new Option(flags, help).argParser(parse);
  return byDefault === undefined ? option : option.default(parse(byDefault), byDefault);
}

export function strategyOption(): Option {
  return new Option('--strategy <name>', 'how caps are chosen').choices(STRATEGIES).default('curve');
}
