// Numbers as a reader wants them, in the report and on the dashboard.

/** Three significant digits, or all the whole ones; never an exponent. */
export function formatAmount(value: number, digits = 3): string {
  const whole = Math.abs(value) >= 10 ** (digits - 1);
  return value.toLocaleString(
    'en-US',
    whole
      ? { maximumFractionDigits: 0 }
      : { minimumSignificantDigits: value === 0 ? 1 : digits, maximumSignificantDigits: digits },
  );
}

/** With as many digits as it takes to tell the ends apart. */
export function formatRange({ low, high }: { readonly low: number; readonly high: number }): string {
  const digits = [3, 4].find((each) => formatAmount(low, each) !== formatAmount(high, each)) ?? 5;
  return `${formatAmount(low, digits)} to ${formatAmount(high, digits)}`;
}

const SPANS = [
  ['days', 86_400],
  ['h', 3600],
  ['min', 60],
] as const;

/** Roughly, as in `45 s` or `3 h`. */
export function formatSpan(seconds: number): string {
  const [unit, size] = SPANS.find(([, each]) => seconds >= 2 * each) ?? ['s', 1];
  return `${Math.round(seconds / size)} ${unit}`;
}

/** A percentage that covers less of the hosts' time than this must say so wherever it stands. */
export const WHOLE_SHARE = 0.95;

export function formatScope(comparedShare: number): string {
  return comparedShare < WHOLE_SHARE
    ? ` in the ${Math.round(comparedShare * 100)}% of the hosts' time that was compared`
    : '';
}
