import { summarise } from '../../../node/control/verify/estimate.ts';
import { findingOf } from '../../../node/control/verify/finding.ts';
import { objectivesOf } from '../../../node/control/verify/objectives.ts';
import { worthOf } from '../../../node/tools/report/wording.ts';
import { accountOf, windows } from '../../control/verify/support.ts';

/** A report on one host and one job, both called `name`, over two days. */
export function sampleReport({ name = 'a', count = 48, savedWatts = 15, factors = {} } = {}) {
  const account = accountOf(windows(count, () => ({ savedWatts, job: { name } })));
  const finding = findingOf([summarise(account)], { share: 0.25, windowSeconds: 60 });
  const [since, middle, until] = [1, 2, 3].map((day) => `2026-05-0${day}T00:00:00.000Z`);
  return {
    ...finding,
    ...worthOf(finding, factors),
    since,
    until,
    factors,
    host: null,
    wattsOrigin: 'modelled',
    jobs: objectivesOf([[account.total[0], account.jobs]]),
    hosts: [{ ...finding, name, wattsOrigin: 'modelled' }],
    periods: [
      { ...finding, since, until: middle },
      { ...finding, since: middle, until },
    ],
    missing: [{ host: 'gone', reason: 'it is not connected' }],
  };
}
