import { once } from 'node:events';
import net from 'node:net';
import { deflateRawSync } from 'node:zlib';
import { RPC } from '@chainsafe/libp2p-gossipsub/message';
import { generateKeyPair, publicKeyToProtobuf } from '@libp2p/crypto/keys';
import { encode } from 'cborg';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { MOST_FRAME_BYTES, MOST_GOSSIP_BYTES } from '../../node/mesh/wire.ts';
import { until } from '../support/helpers.ts';
import { connectRaw, GOSSIP_PROTOCOL } from './raw-peer.ts';
import { gossipFlows, linked, SECRET, startHost, startPair } from './support.ts';

const warned = (host, pattern) => until(() => host.warnings().find(({ msg }) => pattern.test(msg)));

describe('outsiders', () => {
  test('an agent with another secret stays out, and the log names the cause but no secret', async () => {
    const a = await startHost('a');
    const b = await startHost('b', { join: [a.address], secret: 'cd'.repeat(32) });
    await warned(a, /another secret/);
    await until(() => a.mesh.dropped().stranger >= 2);
    expect([...a.events, ...b.events]).toEqual([]);
    expect(a.warnings()).toHaveLength(1);
    expect(JSON.stringify([a.lines, b.lines])).not.toMatch(new RegExp(`${SECRET}|cdcdcd`));
  });

  test('noise on the port is hung up on, and members go on', async () => {
    const [a, b] = await startPair();
    const [host, port] = a.address.split(':');
    for (const bytes of fc.sample(fc.uint8Array({ minLength: 44, maxLength: 500 }), { seed: 1, numRuns: 20 })) {
      const socket = net.connect(Number(port), host).on('error', () => undefined);
      socket.resume().write(bytes);
      await once(socket, 'close').catch(() => undefined);
    }
    expect(a.mesh.dropped().stranger).toBe(20);
    await gossipFlows(b, a);
  });

  test.each([
    ['passes pnet but cannot prove the secret to Noise', { prologueSecret: 'cd'.repeat(32) }],
    ['has a key that is not Ed25519', { keyType: 'secp256k1' }],
  ])('a peer that %s is refused', async (_, options) => {
    const a = await startHost('a');
    await expect(connectRaw(a, options).then((raw) => raw.open())).rejects.toThrow();
    expect(a.events).toEqual([]);
  });
});

describe('introductions', () => {
  test('an unknown protocol version gets a log line with both versions', async () => {
    const a = await startHost('a');
    (await (await connectRaw(a)).open()).value({ version: 2, everything: 'else is new' });
    expect(await warned(a, /another protocol version/)).toMatchObject({ theirs: 2, ours: 1, host: '127.0.0.1' });
    expect(a.events).toEqual([]);
  });

  test('a hello without a dialable address is dropped', async () => {
    const a = await startHost('a');
    (await (await connectRaw(a)).open()).value({ version: 1, name: 'raw', address: 'nowhere', run: 'one' });
    await until(() => a.mesh.dropped().malformed === 1);
    expect(a.events).toEqual([]);
  });

  test('a running copy of a connected agent is refused, and both ends say so', async () => {
    const [a, b] = await startPair();
    const copy = await startHost('b', { dataDir: b.dataDir, join: [a.address] });
    expect(await warned(a, /second agent with one identity/)).toMatchObject({ first: b.address, second: copy.address });
    await warned(copy, /another running agent has this identity/);
    expect(a.events).toEqual(['up b']);

    await b.mesh.stop();
    await linked(a, copy);
    expect(a.mesh.peers()).toEqual([copy.mesh.self]);
  });

  test('a copy does not take the original for itself', async () => {
    const a = await startHost('a');
    const copy = await startHost('a', { dataDir: a.dataDir, join: [a.address] });
    await warned(copy, /another running agent has this identity/);
    expect(copy.mesh.seeds()[0].peers).toEqual([null]);
  });
});

describe('channels', () => {
  test('each bad message is dropped and counted, and the next good one arrives', async () => {
    const onNote = (text) => expect(text).not.toBe('poison');
    const a = await startHost('a', { onNote });
    const link = await (await connectRaw(a)).introduce();
    link.frame(Uint8Array.of(0xff, 0xff));
    link.frame(new Uint8Array(200_000).fill(0x81));
    link.value(['notes', { text: 7 }]);
    link.value({ not: 'a frame' });
    link.value(['rumours', {}]);
    link.value(['notes', { text: 'poison' }]);
    link.value(['notes', { text: 'fine', from: 'a' }]);
    await until(() => a.notes.length > 0);
    expect(a.notes).toEqual(['raw: fine']);
    expect(a.mesh.dropped()).toMatchObject({ malformed: 2, invalid: 2, unknownChannel: 1, failed: 1 });
  });

  test('random frames are all accounted for', async () => {
    const a = await startHost('a');
    const link = await (await connectRaw(a)).introduce();
    const frames = fc.oneof(
      fc.uint8Array({ minLength: 1 }),
      fc.jsonValue().map((value) => encode(['notes', value])),
      fc.jsonValue().map((value) => encode(['notes', { text: 'cut short', value }]).subarray(0, -1)),
    );
    for (const bytes of fc.sample(frames, { seed: 2, numRuns: 1000 })) link.frame(bytes);
    link.value(['notes', { text: 'last' }]);
    await until(() => a.notes.length > 0);
    const { malformed, invalid } = a.mesh.dropped();
    expect([a.notes, malformed + invalid]).toEqual([['raw: last'], 1000]);
    expect(a.warnings()).toHaveLength(2);
  });

  test('a frame that claims to be over the limit ends the link before it is buffered', async () => {
    const a = await startHost('a');
    (await (await connectRaw(a)).introduce()).bytes(Uint8Array.of(0xff, 0xff, 0xff, 0x7f));
    await until(() => a.events.includes('down raw'));
    expect(a.mesh.dropped().tooLarge).toBe(1);
  });

  test('what cannot be sent is counted: too large, to nobody, or to a peer that does not read', async () => {
    const a = await startHost('a');
    const raw = await connectRaw(a);
    await raw.introduce();
    a.channel.send(raw.id, { text: 'x'.repeat(MOST_FRAME_BYTES) });
    a.topic.publish({ text: 'x'.repeat(MOST_GOSSIP_BYTES) });
    a.channel.send('nobody', { text: '' });
    for (let i = 0; i < 12; i++) a.channel.send(raw.id, { text: 'x'.repeat(MOST_FRAME_BYTES / 4) });
    expect(a.mesh.dropped()).toMatchObject({ tooLarge: 2, notConnected: 1 });
    expect(a.mesh.dropped().queueFull).toBeGreaterThanOrEqual(4);
  });
});

describe('gossip', () => {
  let sequence = 0;
  async function signed(signer, authorKey, value) {
    const from = authorKey.toMultihash().bytes;
    const message = {
      from,
      data: deflateRawSync(encode(value)),
      seqno: new Uint8Array(8).fill(++sequence),
      topic: 'news',
    };
    const signature = await signer.sign(Buffer.concat([Buffer.from('libp2p-pubsub:'), RPC.Message.encode(message)]));
    return RPC.encode({ messages: [{ ...message, signature, key: publicKeyToProtobuf(signer.publicKey) }] });
  }

  test("a member cannot speak under another's name, and bad gossip is counted", async () => {
    const a = await startHost('a');
    const raw = await connectRaw(a);
    await raw.introduce();
    const stream = await raw.open(GOSSIP_PROTOCOL);
    const [own, victim, foreign] = [
      raw.privateKey,
      await generateKeyPair('Ed25519'),
      await generateKeyPair('secp256k1'),
    ];
    stream.frame(await signed(own, victim.publicKey, { text: 'forged' }));
    stream.frame(await signed(foreign, foreign.publicKey, { text: 'foreign key' }));
    stream.frame(await signed(own, own.publicKey, { text: 7 }));
    stream.frame(await signed(own, own.publicKey, { text: 'x'.repeat(8 * MOST_GOSSIP_BYTES) }));
    stream.frame(
      RPC.encode({ subscriptions: Array.from({ length: 1000 }, (_, i) => ({ subscribe: true, topic: `t${i}` })) }),
    );
    stream.frame(await signed(own, own.publicKey, { text: 'honest' }));
    await until(() => a.news.length > 0);
    expect(a.news).toEqual([{ authorId: raw.id, text: 'honest' }]);
    expect(a.mesh.dropped()).toMatchObject({ forged: 2, invalid: 1, tooLarge: 1, malformed: 1 });
  });
});
