// Each folder in fixtures/ is from a release: the names in its reference, a data folder, and what its agent answered.
import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { rig } from '../support/cluster.ts';
import { until } from '../support/helpers.ts';

const FIXTURES = 'test/released/fixtures';

function namesIn(page) {
  let heading = '';
  return fs
    .readFileSync(`docs/reference/${page}`, 'utf8')
    .split('\n')
    .flatMap((line) => {
      if (line.startsWith('## ')) heading = line.slice(3);
      const name = /^\| `([^`]+)`/.exec(line)?.[1];
      return name ? [`${page} | ${heading} | ${name}`] : [];
    });
}

const fieldsOf = (value, path = '') =>
  value instanceof Object ? Object.entries(value).flatMap(([key, inner]) => fieldsOf(inner, `${path}.${key}`)) : [path];

describe.each(fs.readdirSync(FIXTURES))('release %s', (release) => {
  const read = (file) => fs.readFileSync(`${FIXTURES}/${release}/${file}`, 'utf8');

  it('has all its commands, flags, settings, metrics and routes still', () => {
    const present = ['commands.md', 'settings.md', 'metrics.md', 'routes.md'].flatMap(namesIn);
    expect(
      read('names.txt')
        .trim()
        .split('\n')
        .filter((name) => !present.includes(name)),
    ).toEqual([]);
  });

  it('has its data folder open whole, and its answers keep their fields', async () => {
    const cluster = await rig({ hosts: 1, verification: { share: 0.3, window: '5s' } });
    const [agent] = cluster.agents;
    fs.cpSync(`${FIXTURES}/${release}/data`, agent.dataDir, { recursive: true });
    await cluster.start();
    await until(async () => (await agent.status()).jobs[0].hosts.length > 0);

    const then = JSON.parse(read('answers.json'));
    for (const [route, answer] of Object.entries(then)) {
      const now = await agent.get(route);
      expect(fieldsOf(now), route).toEqual(expect.arrayContaining(fieldsOf(answer)));
      if (route.startsWith('/v1/events')) expect(now.events).toEqual(expect.arrayContaining(answer.events));
      if (route.startsWith('/v1/report')) {
        expect(now).toMatchObject({ records: answer.records, windows: answer.windows });
        const shares = ({ name, withinShare, cappedWithinShare }) => [name, withinShare, cappedWithinShare];
        expect(now.jobs.map(shares)).toEqual(answer.jobs.map(shares));
        expect(now.usedKwh / answer.usedKwh).toBeCloseTo(1, 3);
      }
    }
    expect(await agent.get('/v1/cache')).toMatchObject(then['/v1/cache']);
    expect(await agent.get('/v1/ceiling')).toMatchObject({ watts: 110 });
    expect((await agent.get('/v1/members')).members[0].id).toBe(then['/v1/members'].members[0].id);
    expect(await agent.status()).toMatchObject({
      paused: true,
      budget: { watts: 120 },
      jobs: [{ intent: { priority: 3 } }],
    });
  });
});
