import { describe, expect, test } from 'vitest';
import { until } from '../support/helpers.ts';
import { freeAddress, gossipFlows, linked, startHost, startPair } from './support.ts';

const seedNames = (host) => host.mesh.seeds().map(({ peers }) => peers.map((peer) => peer?.name ?? null));

describe('joining', () => {
  test('hosts that dial each other at once come up once and never go down', async () => {
    const join = [await freeAddress(), await freeAddress(), await freeAddress()];
    const hosts = await Promise.all(join.map((listen, i) => startHost(`h${i}`, { listen, join, expect: 3 })));
    for (const host of hosts) await until(() => seedNames(host).join() === 'h0,h1,h2');
    for (const from of hosts) for (const to of hosts) if (from !== to) await gossipFlows(from, to);
    for (const host of hosts) {
      const others = hosts.filter((other) => other !== host);
      expect(host.events.toSorted()).toEqual(others.map(({ name }) => `up ${name}`));
      expect(host.news.filter(({ authorId }) => authorId === host.id)).toEqual([]);
      expect(host.warnings()).toEqual([]);
    }
  });

  test('a seed that starts late, or again, is dialled until it answers', async () => {
    const listen = await freeAddress();
    const b = await startHost('b', { join: [listen] });
    expect(seedNames(b)).toEqual([[null]]);
    const a = await startHost('a', { listen });
    await linked(a, b);
    await a.mesh.stop();
    await until(() => b.events.length === 2);
    expect(seedNames(b)).toEqual([[null]]);
    const again = await startHost('a', { listen, dataDir: a.dataDir });
    expect(again.id).toBe(a.id);
    await gossipFlows(again, b);
    await gossipFlows(b, again);
    expect(b.events).toEqual(['up a', 'down a', 'up a']);
  });

  test('a name gives one seed for each of its addresses, this host among them', async () => {
    const port = (await freeAddress()).split(':')[1];
    const names = { fleet: ['127.0.0.1', '127.0.0.2', '127.0.0.3'], unknown: [] };
    const settings = { join: [`fleet:${port}`, `unknown:${port}`], resolve: async (host) => names[host] ?? [host] };
    const a = await startHost('a', { listen: `127.0.0.1:${port}`, ...settings });
    await startHost('b', { listen: `127.0.0.2:${port}`, ...settings });
    await expect.poll(() => seedNames(a), { timeout: 15_000 }).toEqual([['a', 'b', null], [null]]);
  });

  test('a wanted peer is dialled though it is no seed', async () => {
    const [a, b] = [await startHost('a'), await startHost('b')];
    a.mesh.keepConnected([a.mesh.self, b.mesh.self]);
    await linked(a, b);
    expect(a.mesh.peers()).toEqual([b.mesh.self]);
  });
});

describe('messages', () => {
  test('a channel keeps order, carries large messages, and is flushed by a stop', async () => {
    const [a, b] = await startPair();
    const texts = ['x'.repeat(1 << 20), ...Array.from({ length: 200 }, (_, i) => String(i))];
    for (const text of texts) a.channel.send(b.id, { text });
    await until(() => b.notes.length === texts.length);
    a.channel.send(b.id, { text: 'goodbye' });
    await a.mesh.stop();
    await until(() => b.events.includes('down a'));
    expect(b.notes).toEqual([...texts, 'goodbye'].map((text) => `a: ${text}`));
  });

  test('gossip is relayed to a host that the author has no link to', async () => {
    const [a, b] = await startPair();
    const c = await startHost('c', { join: [a.address] });
    await gossipFlows(b, c);
    expect(c.mesh.peers().map(({ name }) => name)).toEqual(['a']);
  });
});
