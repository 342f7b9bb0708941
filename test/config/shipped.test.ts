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

describe('the DaemonSets', () => {
  const [configMap, daemonSet] = parseAllDocuments(read('daemonset.yaml')).map((document) => document.toJS());
  const pod = daemonSet.spec.template.spec;
  const uninstallPod = parse(read('daemonset-uninstall.yaml')).spec.template.spec;
  const [[guardian], [agent], [restore]] = [pod.initContainers, pod.containers, uninstallPod.initContainers];
  const env = Object.fromEntries(agent.env.map(({ name, value = 'node-1' }) => [name, value]));
  const config = parseConfig(configMap.data['wattmesh.yaml'], 'wattmesh.yaml', env);
  const volumeOf = ({ volumes }, { volumeMounts }, file) => {
    const mount = volumeMounts.find(({ mountPath }) => `${file}/`.startsWith(`${mountPath}/`));
    return volumes.find(({ name }) => name === mount?.name);
  };

  it('give the agent what its configuration names', () => {
    expect(config.control.mode).toBe('observe');
    expect(pod).toMatchObject({ hostPID: true, hostNetwork: true });
    for (const file of [config.mesh.secretFile, config.http.tokenFile])
      expect(volumeOf(pod, agent, file)).toHaveProperty('secret');
    const ports = agent.ports.map(({ containerPort }) => containerPort);
    expect(ports).toEqual([config.mesh.listen.port, config.http.listen.port]);
  });

  it('run the guardian as a sidecar, on pipes that end with the pod', () => {
    const { guardianDir, sysRoot } = config.power;
    expect(guardian).toMatchObject({ restartPolicy: 'Always', command: ['wattmesh-guardian', guardianDir] });
    expect(volumeOf(pod, guardian, guardianDir)).toHaveProperty('emptyDir');
    for (const dir of [guardianDir, sysRoot]) expect(volumeOf(pod, guardian, dir)).toBe(volumeOf(pod, agent, dir));
  });

  it('keep the journal and the bounds on the node, where uninstalling lifts them', () => {
    expect(restore.args).toEqual(['restore', '--unbound']);
    for (const dir of [config.power.sysRoot, config.dataDir, config.power.runDir]) {
      expect(volumeOf(pod, agent, dir)?.hostPath?.path).toBe(dir);
      expect(volumeOf(uninstallPod, restore, dir)?.hostPath?.path).toBe(dir);
    }
    expect(volumeOf(uninstallPod, restore, '/etc/wattmesh').configMap.name).toBe(configMap.metadata.name);
  });

  it('run this version on the same nodes, tainted or full, with the right to write limits', () => {
    for (const each of [pod, uninstallPod]) {
      expect(each).toMatchObject({ tolerations: [{ operator: 'Exists' }], priorityClassName: 'system-node-critical' });
      expect(each.nodeSelector).toEqual(pod.nodeSelector);
      for (const { image } of [...each.initContainers, ...each.containers]) expect(image).toBe(`wattmesh:${VERSION}`);
    }
    for (const { securityContext } of [guardian, agent, restore]) expect(securityContext.privileged).toBe(true);
  });
});
