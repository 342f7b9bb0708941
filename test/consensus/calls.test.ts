import { describe, expect, it } from 'vitest';
import * as z from 'zod';
import { Calls } from '../../node/consensus/calls.ts';
import { fromBytes, toBytes } from '../../node/mesh/wire.ts';

const never = new AbortController().signal;

/** Agents joined by `links`, such as 'a-b'. Each answers `greet` with `handle`; those in `deaf` get no message. */
function cluster({ links, leader = 'a', strangers = [], deaf = [], handle = (host, text) => `${text}, says ${host}` }) {
  const names = [...new Set(links.flatMap((link) => link.split('-')))];
  const peer = (name) => ({ id: `id of ${name}`, name, address: `${name}:1` });
  const linked = (one, other) => links.includes(`${one}-${other}`) || links.includes(`${other}-${one}`);
  const receivers = new Map();
  const start = (name) => {
    const mesh = {
      self: peer(name),
      peers: () => names.filter((other) => linked(name, other)).map(peer),
      channel(_, schema, receive) {
        if (!deaf.includes(name))
          receivers.set(peer(name).id, (from, bytes) => receive(from, fromBytes(bytes, schema).value));
        return {
          send(id, letter) {
            expect(mesh.peers().map((each) => each.id)).toContain(id);
            queueMicrotask(() => receivers.get(id)?.(peer(name), toBytes(letter)));
          },
        };
      },
    };
    const members = names.filter((each) => each === name || !strangers.includes(each)).map(peer);
    const calls = new Calls({ mesh, replica: { members, leadership: { term: 1, leader: leader && peer(leader) } } });
    return { calls, greet: calls.define('greet', z.string(), z.string(), (text) => handle(name, text)) };
  };
  return Object.fromEntries(names.map((name) => [name, start(name)]));
}

/** The answer of one host, or why there is none. */
async function askOne(call, host, request, signal = never) {
  const { answers, missing } = await call(request, signal, host);
  return answers.get(host) ?? missing[0].reason;
}

describe('calls between agents', () => {
  it('reach this host, a neighbour, and a far host through the leader', async () => {
    const { b } = cluster({ links: ['a-b', 'a-c'] });
    expect(await askOne(b.greet, 'c', 'hello')).toBe('hello, says c');
    const { answers, missing } = await b.greet('hi', never);
    expect(Object.fromEntries(answers)).toEqual({ a: 'hi, says a', b: 'hi, says b', c: 'hi, says c' });
    expect(missing).toEqual([]);
  });

  it.each([
    ['the leader has no link to', 'a'],
    ['is far while there is no leader', null],
  ])('name a host that %s, without waiting', async (_, leader) => {
    const { b } = cluster({ links: ['a-b', 'c-d'], leader });
    const { answers, missing } = await b.greet('hi', never);
    expect([...answers.keys()].sort()).toEqual(['a', 'b']);
    expect(missing).toEqual(['c', 'd'].map((host) => ({ host, reason: 'it is not connected' })));
  });

  it('keep the answers that came when one host stays silent', async () => {
    const { b } = cluster({ links: ['a-b', 'a-c'], deaf: ['c'] });
    const patience = new AbortController();
    setImmediate(() => patience.abort());
    const { answers, missing } = await b.greet('hi', patience.signal);
    expect([...answers.keys()].sort()).toEqual(['a', 'b']);
    expect(missing).toEqual([{ host: 'c', reason: expect.stringContaining('did not answer') }]);
  });

  it('are not answered for a peer that is no member', async () => {
    const asked = [];
    const { b } = cluster({ links: ['a-b'], strangers: ['b'], handle: (host) => String(asked.push(host)) });
    const patience = new AbortController();
    setImmediate(() => patience.abort());
    expect(await askOne(b.greet, 'a', 'hi', patience.signal)).toMatch(/did not answer/);
    expect(asked).toEqual([]);
  });

  it('say why there is no answer', async () => {
    const handle = (_, text) => (text === 'much' ? 'x'.repeat(2 << 20) : Promise.reject(new Error('not today')));
    const { b } = cluster({ links: ['a-b', 'a-c'], handle });
    expect(await askOne(b.greet, 'z', 'hi')).toBe('it is not connected');
    expect(await askOne(b.greet, 'c', 'hi')).toBe('not today');
    expect(await askOne(b.greet, 'c', 'much')).toMatch(/larger than/);
    expect(await askOne(b.greet, 'c', 7)).toMatch(/cannot read the question/);
    const newer = b.calls.define('newer', z.null(), z.null(), () => null);
    expect(await askOne(newer, 'c', null)).toMatch(/does not know the question/);
  });

  it('refuse at once when too many are open', async () => {
    const { b } = cluster({ links: ['a-b'], deaf: ['a'] });
    const stops = Array.from({ length: 64 }, () => new AbortController());
    const open = stops.map(({ signal }) => b.greet('hi', signal));
    expect(await askOne(b.greet, 'b', 'hi')).toMatch(/too busy/);
    for (const stop of stops) stop.abort();
    await Promise.all(open);
    expect(await askOne(b.greet, 'b', 'hi')).toBe('hi, says b');
  });
});
