import { describe, expect, it } from 'vitest';
import { formatStatus } from '../../node/cli/status.ts';
import { parseConfig } from '../../node/config/load.ts';
import { sharedStateMachine } from '../../node/control/shared-state.ts';
import { budgetOf } from '../../node/http/budget-status.ts';
import { renderMetrics } from '../../node/http/metrics.ts';
import { statusOf } from '../../node/http/status.ts';
import { View } from '../../node/model/view.ts';
import { jobSample, sample } from '../control/support.ts';

const config = parseConfig(
  'name: a\njobs: [{ name: idle, source: { type: exporter, url: "http://127.0.0.1:1/", processed: n } }]',
  'w.yaml',
);

function status(samples, change = () => {}) {
  const members = Object.keys(samples).map((name) => ({ name, role: 'voter' }));
  const view = new View();
  for (const [name, one] of Object.entries(samples)) if (one) view.record(name, one, 100_000);
  change(view);
  const replica = {
    members,
    leadership: { term: 4, leader: members[0] },
    state: sharedStateMachine.initial,
    problem: null,
  };
  return statusOf({ config, replica, view, nowMs: 101_000 });
}

describe('the status', () => {
  it('adds up a job from its hosts, and takes its health from the worst', () => {
    const late = sample({ jobs: [jobSample({ backlog: 150, delaySeconds: 1.5 })] });
    expect(status({ a: sample(), b: late }).jobs).toMatchObject([
      { name: 'idle', health: 'unknown', throughput: null, hosts: [] },
      { name: 'clicks', health: 'late', throughput: 200, backlog: 150, delaySeconds: 1.5, hosts: ['a', 'b'] },
    ]);
  });

  it.each([
    ['shows no delay', sample({ jobs: [jobSample({ delaySeconds: null })] }), []],
    ['shows the delay of only some parts', sample({ jobs: [jobSample({ delaySeconds: 0.6, partial: true })] }), []],
    ['cannot read it', sample({ jobs: [], unknownJobs: ['clicks'] }), ['b']],
  ])('calls a job unknown, not healthy, while one of its hosts %s', (_, b, missingHosts) => {
    expect(status({ a: sample(), b }).jobs[1]).toMatchObject({ health: 'unknown', meetsObjective: null, missingHosts });
    const late = sample({ jobs: [jobSample({ delaySeconds: 3 })] });
    expect(status({ a: late, b }).jobs[1]).toMatchObject({ health: 'late', meetsObjective: false });
  });

  it('knows no more of a job whose host has gone silent, unless another sees the whole of it', () => {
    const jobWithout = (each) => status({ a: each, b: each }, (view) => view.lose('b')).jobs[1];
    expect(jobWithout(sample())).toMatchObject({ health: 'unknown', hosts: ['a'], missingHosts: ['b'] });
    expect(jobWithout(sample({ jobs: [jobSample({ jobThroughput: 40 })] })).health).toBe('healthy');
  });

  it('counts a job once where each host sees the whole of it', () => {
    const whole = sample({ jobs: [jobSample({ jobThroughput: 40, backlog: 50, delaySeconds: 0.5 })] });
    expect(status({ a: whole, b: whole }).jobs[1]).toMatchObject({ throughput: 40, backlog: 20 });
  });

  it('shows no figures, and no zeros, for a host that is lost, long silent or never heard', () => {
    const { nodes } = status({ a: sample(), b: sample(), c: null, d: null }, (view) => {
      view.lose('b');
      view.record('c', sample(), 0);
    });
    expect(nodes[0]).toMatchObject({ alive: true, watts: 80, wattsOrigin: 'modelled', sampleAgeSeconds: 1 });
    for (const node of nodes.slice(1)) expect(node).toMatchObject({ alive: false, watts: null, throughput: null });
  });

  it('prints as a table that labels its watts and keeps escapes off the terminal', () => {
    const text = formatStatus(status({ a: sample({ capWatts: 70, reason: '\u001b[2Jhello' }), b: null }));
    expect(text).toMatch(/a +leader +80.0 modelled +70.0 +100/);
    expect(text).toMatch(/b +silent +- +-/);
    expect(text).not.toContain('\u001b');
  });
});

it('does not call a budget kept whose allowances are below a learned floor', () => {
  const table = {
    ...sharedStateMachine.initial.budget,
    watts: 30,
    entries: [{ host: 'a', watts: 30, reservedWatts: 30, since: 1, firm: true }],
  };
  const breach = (floorGuessed) => {
    const claim = {
      mostWatts: 30,
      firm: true,
      trouble: null,
      floorWatts: 45,
      floorGuessed,
      topWatts: 150,
      appetite: 'idle',
    };
    return budgetOf(config, table, [{ name: 'a', sample: sample({ claim }) }]).breach;
  };
  expect([breach(true), breach(false)]).toEqual([null, 'the least budget that would do is 45 W']);
});

describe('the metrics', () => {
  it('label watts, escape names, and leave out what is unknown', async () => {
    const own = sample({ jobs: [jobSample({ name: 'say "hi"\n' })] });
    const { text } = await renderMetrics({
      status: status({ a: own }),
      cacheEntries: 2,
      peers: 0,
      dropped: { size: 3 },
    });
    expect(text).toContain('wattmesh_power_watts{origin="modelled"} 80');
    expect(text).toContain('wattmesh_job_delay_seconds{job_name="say \\"hi\\"\\n"} 0');
    expect(text).toContain('wattmesh_dropped_messages_total{cause="size"} 3');
    expect(text).not.toContain('wattmesh_cap_watts');
    expect(text).not.toContain('wattmesh_job_delay_seconds{job_name="idle"}');
  });
});
