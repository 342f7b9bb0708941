import { expect, test } from 'vitest';
import { Sharing } from '../../node/agent/sharing.ts';
import { DIGEST_HOSTS, silenceMs } from '../../node/control/pacing.ts';
import { toGossip } from '../../node/mesh/wire.ts';
import { MAX_JOBS, MAX_NAME_LENGTH, MAX_REASON_LENGTH } from '../../node/model/limits.ts';
import { seededRandom } from '../../node/model/random.ts';
import { View } from '../../node/model/view.ts';
import { jobSample, sample as sampleWith } from '../control/support.ts';

const calm = sampleWith();
const late = sampleWith({ jobs: [jobSample({ backlog: 500, delaySeconds: 5 })] });

/** Host 0 leads and gets every report. To keep large fleets quick, only it and host 1, the watcher, hear gossip. */
function fleet(size, sample = calm) {
  const members = Array.from({ length: size }, (_, i) => ({ id: `id-${i}`, name: `h${i}` }));
  const replica = { members, leadership: { leader: members[0] }, watch: () => undefined };
  const [random, published] = [seededRandom(size), []];
  let nowMs = 0;
  const hosts = members.map((self) => {
    const host = { sample, view: new View(), receivers: {} };
    const topic = (name, schema, receive) => {
      host.receivers[name] = receive;
      const publish = (message) => {
        published.push({ name, message, atMs: nowMs });
        for (const other of hosts.slice(0, 2))
          if (other !== host) other.receivers[name](self.id, schema.parse(message));
      };
      return { publish };
    };
    const parts = { config: { control: { interval: 1000 } }, replica, view: host.view, clock: () => nowMs };
    host.sharing = new Sharing({ ...parts, mesh: { self, topic, watch: () => undefined } }, random);
    return host;
  });
  function run(seconds, each) {
    for (let second = 0; second < seconds; second++) {
      nowMs += 1000;
      for (let i = size - 1; i >= 0; i--) {
        if (hosts[i].sample === null) continue;
        if (replica.leadership.leader) hosts[0].view.record(`h${i}`, hosts[i].sample, nowMs);
        hosts[i].sharing.share(hosts[i].sample);
      }
      each?.();
    }
  }
  const seen = (i) => hosts[1].view.get(`h${i}`);
  const alive = () =>
    members.filter((_, i) => seen(i)?.lost === false && nowMs - seen(i).atMs <= silenceMs(size, 1000));
  return { hosts, replica, published, run, seen, alive };
}

test.each([3, 5, 20, 400])('with %i hosts, all stay alive in a view for under 0.7 messages a second', (size) => {
  const { published, run, alive } = fleet(size);
  run(100);
  published.length = 0;
  run(200, () => expect(alive().length).toBe(size));
  expect(published.length / 200).toBeLessThan(0.7);
  expect(Math.max(...published.map(({ message }) => message.length ?? 1))).toBeLessThanOrEqual(DIGEST_HOSTS);
});

test('a fleet that starts at once does not publish at once', () => {
  const { published, run } = fleet(1000);
  run(10);
  expect(published.length).toBeLessThan(15);
});

test.each([3, 20, 1000])('with %i hosts, trouble and its end arrive within an interval', (size) => {
  const { hosts, run, seen } = fleet(size);
  run(7);
  for (const sample of [late, calm]) {
    hosts.at(-1).sample = sample;
    run(1);
    expect(seen(size - 1).sample).toEqual(sample);
  }
});

test('trouble everywhere at once arrives in digests of bounded size', () => {
  const { hosts, published, run, seen } = fleet(1000);
  run(7);
  for (const host of hosts) host.sample = late;
  run(Math.ceil(1000 / DIGEST_HOSTS));
  expect(hosts.filter((_, i) => seen(i)?.sample.jobs[0].backlog !== 500)).toEqual([]);
  expect(Math.max(...published.map(({ message }) => message.length ?? 1))).toBeLessThanOrEqual(2 * DIGEST_HOSTS);
});

test.each([20, 1000])('with %i hosts, a silent one is lost within seconds, and found when it reports', (size) => {
  const { hosts, run, seen } = fleet(size);
  run(10);
  hosts.at(-1).sample = null;
  run(6);
  expect(seen(size - 1).lost).toBe(true);
  hosts.at(-1).sample = calm;
  run(1);
  expect(seen(size - 1).lost).toBe(false);
});

test.each([5, 20])('without a leader, %i hosts keep each other alive by their own gossip', (size) => {
  const { replica, run, alive } = fleet(size);
  run(10);
  replica.leadership = { leader: null };
  run(300, () => expect(alive().length).toBe(size));
});

test('only the leader is believed about others, and only members about themselves', () => {
  const { hosts, seen } = fleet(5);
  hosts[1].receivers.digests('id-2', [{ host: 'h3', ageMs: 0, lost: false, sample: late }]);
  hosts[1].receivers.samples('outsider', late);
  expect([...hosts[1].view.entries()]).toEqual([]);
  hosts[1].receivers.samples('id-3', late);
  expect(seen(3).sample).toBe(late);
});

test('a digest of the largest samples fits one message', () => {
  const jobs = Array.from({ length: MAX_JOBS }, () => jobSample({ name: 'j'.repeat(MAX_NAME_LENGTH), busy: Math.PI }));
  const { published, run } = fleet(200, { ...calm, reason: 'r'.repeat(MAX_REASON_LENGTH), jobs });
  run(1);
  expect(toGossip(published.find(({ name }) => name === 'digests').message)).not.toBeNull();
});
