import fs from 'node:fs';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import * as z from 'zod';
import { meshSchema } from '../../node/config/mesh.ts';
import { createMesh } from '../../node/mesh/create-mesh.ts';
import { monotonicMs } from '../../node/runtime/clock.ts';
import { freePort } from '../../node/sim/rig/ports.ts';
import { recordingLog, scratchDir, until } from '../support/helpers.ts';

export const SECRET = 'ab'.repeat(32);
export const noteSchema = z.object({ text: z.string() });

export const freeAddress = async () => `127.0.0.1:${await freePort()}`;

export function secretFile(content = SECRET) {
  const file = path.join(scratchDir(), 'secret');
  fs.writeFileSync(file, content, { mode: 0o600 });
  return file;
}

/** A started mesh with one channel and one topic, and a record of all that it sees. */
export async function startHost(name, { dataDir = scratchDir(), secret, resolve, onNote, ...settings } = {}) {
  const config = meshSchema.parse({ listen: await freeAddress(), secretFile: secretFile(secret), ...settings });
  const { log, lines } = recordingLog();
  const mesh = await createMesh(config, { name, dataDir, clock: monotonicMs, log, resolve });
  const [events, notes, news] = [[], [], []];
  mesh.watch({ up: (peer) => events.push(`up ${peer.name}`), down: (peer) => events.push(`down ${peer.name}`) });
  const channel = mesh.channel('notes', noteSchema, (from, { text }) => {
    onNote?.(text);
    notes.push(`${from.name}: ${text}`);
  });
  const topic = mesh.topic('news', noteSchema, (authorId, { text }) => news.push({ authorId, text }));
  onTestFinished(() => mesh.stop());
  await mesh.start();
  const warnings = () => lines.filter(({ level }) => level >= 40);
  return { ...mesh.self, mesh, dataDir, events, notes, news, channel, topic, lines, warnings };
}

export const linked = (a, b) =>
  until(() =>
    [
      [a, b],
      [b, a],
    ].every(([one, other]) => one.mesh.peers().some(({ id }) => id === other.id)),
  );

export async function startPair(settings) {
  const a = await startHost('a', settings);
  const b = await startHost('b', { join: [a.address] });
  await linked(a, b);
  return [a, b];
}

/** Publishes until it arrives: gossip that is sent before the subscriptions have spread is lost. */
export const gossipFlows = (from, to, text = 'hello') =>
  until(() => {
    from.topic.publish({ text });
    return to.news.some((item) => item.authorId === from.id && item.text === text);
  });
