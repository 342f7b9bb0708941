// A mesh in a process of its own, for tests that kill or freeze it. It echoes notes and gossips steadily.
import * as z from 'zod';
import { meshSchema } from '../../node/config/mesh.ts';
import { createMesh } from '../../node/mesh/create-mesh.ts';
import { monotonicMs } from '../../node/runtime/clock.ts';
import { createLog } from '../../node/runtime/log.ts';

const { name, dataDir, ...settings } = JSON.parse(process.argv[2]);
const mesh = await createMesh(meshSchema.parse(settings), {
  name,
  dataDir,
  clock: monotonicMs,
  log: createLog('error'),
});
const channel = mesh.channel('notes', z.unknown(), (from, note) => channel.send(from.id, note));
const topic = mesh.topic('news', z.unknown(), () => undefined);
await mesh.start();
setInterval(() => topic.publish({ text: String(process.pid) }), 50);
process.on('disconnect', () => process.exit());
