// A holder of the secret that follows no rules, built from stock libp2p parts, the pnet among them.
import '../../node/mesh/with-resolvers.ts';
import { noise } from '@chainsafe/libp2p-noise';
import { yamux } from '@chainsafe/libp2p-yamux';
import { generateKeyPair } from '@libp2p/crypto/keys';
import { preSharedKey } from '@libp2p/pnet';
import { tcp } from '@libp2p/tcp';
import { multiaddr } from '@multiformats/multiaddr';
import { encode } from 'cborg';
import * as lengthPrefixed from 'it-length-prefixed';
import { pushable } from 'it-pushable';
import { createLibp2p } from 'libp2p';
import { onTestFinished } from 'vitest';
import { LINK_PROTOCOL, noisePrologue } from '../../node/mesh/wire.ts';
import { until } from '../support/helpers.ts';
import { SECRET } from './support.ts';

export const GOSSIP_PROTOCOL = '/meshsub/1.2.0';

export async function connectRaw(host, { keyType = 'Ed25519', prologueSecret = SECRET } = {}) {
  const privateKey = await generateKeyPair(keyType);
  const node = await createLibp2p({
    privateKey,
    transports: [tcp()],
    connectionProtector: preSharedKey({
      psk: Buffer.from(`/key/swarm/psk/1.0.0/\n/base16/\n${SECRET}`),
      timeout: 15_000,
    }),
    connectionEncrypters: [noise({ prologueBytes: noisePrologue(Buffer.from(prologueSecret, 'hex')) })],
    streamMuxers: [yamux()],
    connectionMonitor: { enabled: false },
  });
  onTestFinished(() => node.stop());
  await node.handle(GOSSIP_PROTOCOL, () => undefined);
  const connection = await node.dial(multiaddr(`/ip4/${host.address.replace(':', '/tcp/')}`));

  /** A stream that is written to and never read. */
  async function open(protocol = LINK_PROTOCOL) {
    const queue = pushable();
    (await connection.newStream(protocol)).sink(queue).catch(() => undefined);
    const frame = (bytes) => void queue.push(lengthPrefixed.encode.single(bytes).subarray());
    return { bytes: (bytes) => queue.push(bytes), frame, value: (value) => frame(encode(value)) };
  }

  async function introduce(name = 'raw') {
    const link = await open();
    link.value({ version: 1, name, address: '127.0.0.1:1', run: 'one', addedLater: true });
    link.value('accept');
    await until(() => host.events.includes(`up ${name}`));
    return link;
  }

  return { id: node.peerId.toString(), peerId: node.peerId, privateKey, connection, open, introduce };
}
