import { expect, test } from 'vitest';
import { healthOf } from '../../node/control/health.ts';
import { jobInputOf, jobSampleOf } from '../../node/control/load.ts';
import { plainIntent } from '../../node/model/intent.ts';

const intent = { ...plainIntent(3), maxDelaySeconds: null, maxLatencySeconds: 3 };
const figures = { job: 'etl', throughput: 100, backlog: null, backlogGrowth: null, delaySeconds: null };
const overdueSample = (latencySeconds) =>
  jobSampleOf({ ...jobInputOf({ ...figures, latencySeconds }, intent), overdue: true });

test('an overdue latency within the objective is unknown', () => {
  expect(overdueSample(1)).not.toHaveProperty('latencySeconds');
});

test('an overdue latency past the objective keeps the job late', () => {
  expect(healthOf(overdueSample(5), false)).toBe('late');
});
