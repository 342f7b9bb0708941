import { expect, test } from 'vitest';
import { controlSchema } from '../../node/config/control.ts';
import { plainIntent } from '../../node/model/intent.ts';
import { sum } from '../../node/model/numbers.ts';
import { XEON_4316 } from '../../node/model/cpus.ts';
import { ModelledHost } from '../../node/sim/plant/modelled-host.ts';
import { ModelledJob } from '../../node/sim/plant/modelled-job.ts';
import { SiteSimulator } from '../../node/sim/simulator/simulate-site.ts';

test('hosts follow a lowered budget within three intervals, and keep to it', () => {
  const hosts = Array.from({ length: 4 }, () => new ModelledHost({ cpu: XEON_4316, peakRate: 1000 }));
  const site = new SiteSimulator({
    jobs: [{ name: 'clicks', intent: plainIntent(2), job: new ModelledJob({ lanes: [hosts] }), rateAt: () => 800 }],
    control: controlSchema.parse({ mode: 'enforce', budgetWatts: 480 }),
    seed: 1,
  });
  const run = (intervals) =>
    Array.from({ length: intervals }, () => (site.step(), sum(hosts.map(({ capWatts }) => capWatts))));
  expect(run(30).at(-1)).toBeGreaterThan(320);
  site.cluster.commit({ type: 'budget', live: { watts: 280 } });
  expect(Math.max(...run(30).slice(2))).toBeLessThanOrEqual(280);
});
