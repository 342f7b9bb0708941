// The files in config/.
import fs from 'node:fs';
import { Ajv } from 'ajv';
import { describe, expect, it } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { parseConfig } from '../../node/config/load.ts';
import { VERSION } from '../../node/model/version.ts';

const read = (file) => fs.readFileSync(`config/${file}`, 'utf8');

describe('the JSON Schema', () => {
  const accepts = new Ajv({ validateFormats: false }).compile(JSON.parse(read('wattmesh.schema.json')));

  it('accepts the example', () => expect(accepts(parse(read('wattmesh.yaml')))).toBe(true));

  it.each([
    'controll: {}',
    'control: { mode: on }',
    'control: { lease: ten }',
    'mesh: { join: [a] }',
    'jobs: [{ name: a }]',
  ])('refuses %s, as the agent does', (text) => {
    expect(accepts(parse(text))).toBe(false);
    expect(() => parseConfig(text, 'w.yaml')).toThrow();
  });
});

it('the DaemonSet gives its agent and its guardian what the configuration names', () => {
  const [configMap, daemonSet] = parseAllDocuments(read('daemonset.yaml')).map((document) => document.toJS());
  const config = parseConfig(configMap.data['wattmesh.yaml'], 'wattmesh.yaml');
  const {
    initContainers: [guardian],
    containers: [agent],
  } = daemonSet.spec.template.spec;
  const volumeOf = ({ volumeMounts }, file) =>
    volumeMounts.find(({ mountPath }) => `${file}/`.startsWith(`${mountPath}/`))?.name;

  expect(config.control.mode).toBe('observe');
  expect(guardian.command).toEqual(['wattmesh-guardian', config.power.guardianDir]);
  for (const container of [guardian, agent]) {
    expect(container.image).toBe(`wattmesh:${VERSION}`);
    expect([config.power.guardianDir, config.power.sysRoot].map((file) => volumeOf(container, file))).toEqual([
      'pipes',
      'sys',
    ]);
  }
  expect([config.dataDir, config.mesh.secretFile, config.http.tokenFile].map((file) => volumeOf(agent, file))).toEqual([
    'data',
    'secrets',
    'secrets',
  ]);
  expect(agent.ports.map(({ containerPort }) => containerPort)).toEqual([
    config.mesh.listen.port,
    config.http.listen.port,
  ]);
});
