import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { startAgent } from '../../node/agent/agent.ts';
import { parseConfig } from '../../node/config/load.ts';
import type { Route } from '../../node/api/route.ts';
import { createLog } from '../../node/runtime/log.ts';
import { newSecret } from '../../node/tools/setup/new-file.ts';
import { freePort } from '../../node/sim/rig/ports.ts';

/** Those that an agent really serves, from one that runs for a moment on loopback, with no hardware. */
export async function liveRoutes(): Promise<Route[]> {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'wattmesh-routes-'));
  try {
    fs.writeFileSync(path.join(dir, 'secret'), newSecret());
    const settings = {
      dataDir: 'data',
      mesh: { listen: `127.0.0.1:${await freePort()}`, secretFile: 'secret' },
      http: { listen: `127.0.0.1:${await freePort()}` },
      power: { sysRoot: '.', procRoot: '.', runDir: 'run' },
      jobs: [{ name: 'JOB', source: { type: 'push', tokenFile: 'secret' } }],
    };
    const agent = await startAgent(
      parseConfig(JSON.stringify(settings), path.join(dir, 'wattmesh.yaml')),
      createLog('silent'),
    );
    await agent.stop();
    return agent.routes().map((route) => ({ ...route, path: route.path.replace('/JOB/', '/:job/') }));
  } finally {
    fs.rmSync(dir, { recursive: true, force: true });
  }
}
