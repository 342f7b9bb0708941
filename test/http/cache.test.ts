import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { LeaderLoop } from '../../node/agent/leader-loop.ts';
import { readCacheFile } from '../../node/cli/cache-input.ts';
import { cacheRevisionOf, sharedStateMachine } from '../../node/control/shared-state.ts';
import { cacheRoutes } from '../../node/http/cache-routes.ts';
import { scratchDir } from '../support/helpers.ts';

const { apply, initial, commandSchema } = sharedStateMachine;
const XEON = { cpu: 'Xeon', wattsOrigin: 'measured' };
const points = (...pairs) => pairs.map(([throughput, watts]) => ({ throughput, watts }));
const entry = (host, more) => ({
  host,
  jobs: ['etl'],
  strategy: 'curve',
  ...XEON,
  idleWatts: 20,
  peakThroughput: 900,
  points: points([100.12345, 50], [500, 80]),
  ...more,
});
const fileOf = (...entries) => ({ format: 'wattmesh-cache', version: 1, entries });

/** host-1 and host-2 answer, host-3 is down, and `gone` has left an entry behind. */
function cluster() {
  const watchers = [];
  const replica = {
    state: { ...initial, cache: [entry('host-1'), entry('gone')] },
    members: ['host-1', 'host-2', 'host-3'].map((name) => ({ name })),
    leadership: { term: 1 },
    quorumAgeMs: () => 0,
    watch: (watcher) => watchers.push(watcher),
    async propose(command) {
      replica.state = apply(replica.state, commandSchema.parse(command));
    },
  };
  const gathered = {
    answers: new Map([
      ['host-1', XEON],
      ['host-2', XEON],
    ]),
    missing: [{ host: 'host-3', reason: 'it is not connected' }],
  };
  const routes = cacheRoutes({ replica, calls: { define: () => async () => gathered } });
  const call = async (verb, body, query = '') =>
    (
      await routes
        .find((route) => route.path === `/v1/cache/${verb}`)
        .handle({ body, query: new URLSearchParams(query) })
    ).json;
  const owners = () => replica.state.cache.map(({ host }) => host);
  return { replica, call, owners, changed: () => watchers.forEach((watcher) => watcher()) };
}

describe('forgetting', () => {
  it.each([
    [{ host: 'host-1' }, 1, ['gone']],
    [{ host: 'gone' }, 1, ['host-1']],
    [{ host: 'host-3' }, 0, ['host-1', 'gone']],
    [{ all: true, job: 'etl' }, 2, []],
  ])('%j drops %d', async (body, entries, left) => {
    const { replica, call, owners } = cluster();
    expect(await call('forget', body)).toMatchObject({ entries });
    expect([owners(), cacheRevisionOf(replica.state, body.host ?? 'host-2')]).toEqual([left, 1]);
  });

  it.each([
    [{ host: 'hots-1' }, 404, 'Did you mean host-1?'],
    [{ host: 'host-1', job: 'ads' }, 404, 'job named ads'],
    [{}, 400, 'either `host` or `all`'],
    [{ host: 'host-1', all: true }, 400, 'either `host` or `all`'],
    [undefined, 400, '{"host": "NAME"}'],
  ])('%j is refused', async (body, status, text) => {
    const { call, owners } = cluster();
    await expect(call('forget', body)).rejects.toMatchObject({ status, message: expect.stringContaining(text) });
    expect(owners()).toHaveLength(2);
  });

  it("the leader drops a removed member's entries at once, and a write of its that commits late", async () => {
    const { replica, owners, changed } = cluster();
    new LeaderLoop({ replica, config: { control: { interval: 1000 } }, strategy: {}, clock: () => 0 });
    replica.members = replica.members.slice(1);
    changed();
    expect(owners()).toEqual([]);
    await replica.propose({ type: 'learn', entry: entry('host-1') });
    await vi.waitFor(() => expect([changed(), owners()]).toEqual([undefined, []]), { interval: 1 });
    expect(replica.state.cacheRevisions).toBeUndefined();
  });
});

describe('importing', () => {
  it('gives back exactly what was exported', async () => {
    const { replica, call } = cluster();
    await call('forget', { host: 'gone' });
    const file = JSON.stringify(await call('export'));
    await call('forget', { all: true });
    expect(await call('import', JSON.parse(file))).toEqual({ hosts: ['host-1'], entries: 1, warnings: [] });
    expect(replica.state.cache).toEqual([entry('host-1')]);
  });

  it.each([
    ['a stranger', entry('host-9'), 'force=true', 'No member is named host-9'],
    ['another meter', entry('host-1', { wattsOrigin: 'estimated' }), 'force=true', 'another kind of meter'],
    ['another CPU', entry('host-1', { cpu: 'EPYC' }), '', 'host-1 has Xeon, and its entry is of EPYC'],
    ['a host that is down', entry('host-3'), '', 'it is not connected'],
    ['falling watts', entry('host-1', { points: points([1, 50], [2, 40]) }), '', 'entries[1].points[1].watts'],
    ['unsorted points', entry('host-1', { points: points([2, 40], [1, 50]) }), '', 'points[1].throughput'],
    ['absurd watts', entry('host-1', { points: points([1, 1e99]) }), '', 'points[0].watts'],
    ['a repeat', entry('host-2'), '', 'entries[1]: repeats'],
  ])('takes nothing from a file with %s', async (_, bad, query, text) => {
    const { replica, call } = cluster();
    const { state } = replica;
    await expect(call('import', fileOf(entry('host-2'), bad), query)).rejects.toThrow(text);
    expect(replica.state).toBe(state);
  });

  it('by force, names the CPU that the host will look for, and warns', async () => {
    const { replica, call } = cluster();
    const { warnings } = await call('import', fileOf(entry('host-2', { cpu: 'EPYC' }), entry('host-3')), 'force=true');
    expect(warnings).toEqual([expect.stringContaining('EPYC'), expect.stringContaining('host-3')]);
    expect(replica.state.cache.slice(2)).toEqual([entry('host-2'), entry('host-3')]);
  });
});

describe('a cache file', () => {
  const read = (content, options = {}) => {
    const file = path.join(scratchDir(), 'cache.json');
    fs.writeFileSync(file, typeof content === 'string' ? content : JSON.stringify(content));
    return readCacheFile(file, options).entries;
  };
  const two = fileOf(entry('a'), entry('b', { jobs: ['z', 'y'] }));

  it("may have a BOM and CRLF, and gives one host's entries to another", () => {
    const text = `\uFEFF${JSON.stringify(two, null, 2).replaceAll('\n', '\r\n')}`;
    expect(read(text, { host: 'b', to: 'c' })).toEqual([entry('c', { jobs: ['y', 'z'] })]);
  });

  it("may have a published strategy's watts, which need not rise", () => {
    const kept = entry('a', { strategy: 'stepwise', points: points([1, 50], [2, 40]) });
    expect(read(fileOf(kept))).toEqual([kept]);
  });

  it.each([
    ['', {}, 'is not JSON'],
    [{ entries: [] }, {}, 'format: must be "wattmesh-cache"'],
    [{ ...two, version: 2 }, {}, 'needs a later wattmesh'],
    [fileOf(), {}, 'has no entries'],
    [fileOf(...[...'12345'].map((job) => entry('a', { jobs: [job] }))), {}, 'entries[4]: is past the 4'],
    [two, { host: 'c' }, 'no entry of c'],
    [two, { to: 'c' }, 'entries of 2 hosts'],
  ])('is refused: case %#', (content, options, text) => expect(() => read(content, options)).toThrow(text));
});
