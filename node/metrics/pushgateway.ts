// A Pushgateway shows a group's last values for ever, and each scrape gives them a new time. Only the group's
// push_time_seconds tells their age. https://github.com/prometheus/pushgateway#about-timestamps
import { labelsOf } from './labels.ts';

export const PUSH_TIME = 'push_time_seconds';

/** From the series of `PUSH_TIME` to when a series was pushed; null for one that is in no group. */
export function pushTimesOf(pushes: readonly (readonly [string, number])[]): (series: string) => number | null {
  if (pushes.length === 0) return () => null;
  // A series has all the labels of its group, and so also those of any wider group.
  const groups = pushes
    .filter(([, seconds]) => Number.isFinite(seconds))
    .map(([series, seconds]) => ({ labels: [...labelsOf(series)], pushedMs: seconds * 1000 }))
    .sort((a, b) => b.labels.length - a.labels.length);
  return (series) => {
    const own = labelsOf(series);
    return groups.find(({ labels }) => labels.every(([name, value]) => own.get(name) === value))?.pushedMs ?? null;
  };
}
