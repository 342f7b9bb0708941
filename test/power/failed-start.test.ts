import path from 'node:path';
import { expect, test } from 'vitest';
import { startAgent } from '../../node/agent/agent.ts';
import { loadConfig } from '../../node/config/load.ts';
import { recordingLog } from '../support/helpers.ts';
import { Kernel, raplZone } from './kernel.ts';

test('a start that fails still undoes the cap of a run that was killed', async () => {
  const kernel = new Kernel(raplZone());
  await kernel.crash(80);
  expect(kernel.changed).not.toEqual([]);
  const config = loadConfig(kernel.configFile({ mesh: { secretFile: path.join(kernel.dir, 'missing') } }));
  await expect(startAgent(config, recordingLog().log)).rejects.toThrow('mesh.secretFile');
  expect(kernel.changed).toEqual([]);
});
