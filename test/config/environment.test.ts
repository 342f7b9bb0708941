import { describe, expect, it } from 'vitest';
import { mistypedVariables } from '../../node/config/environment.ts';
import { parseConfig } from '../../node/config/load.ts';

const parse = (environment, text = '') => parseConfig(text, '/etc/wattmesh/w.yaml', environment);

describe('a variable', () => {
  it('outranks the file, and leaves the rest of its section', () => {
    const { control } = parse({ WATTMESH_CONTROL_MODE: 'enforce' }, 'control: { mode: observe, lease: 20s }');
    expect(control).toMatchObject({ mode: 'enforce', lease: 20_000 });
  });

  it('is text or a number as its setting is', () => {
    expect(
      parse({ WATTMESH_NAME: '007', WATTMESH_MESH_EXPECT: '3', WATTMESH_CONTROL_SEARCH_STEP_WATTS: '2.5' }),
    ).toMatchObject({
      name: '007',
      mesh: { expect: 3 },
      control: { search: { stepWatts: 2.5 } },
    });
  });

  it.each(['[::1]:7400, b:7400', '["[::1]:7400", "b:7400"]'])('holds a list as %s', (text) => {
    expect(parse({ WATTMESH_MESH_JOIN: text }).mesh.join.map(({ host }) => host)).toEqual(['::1', 'b']);
  });

  it("replaces the file's jobs", () => {
    const jobs = (name) => `[{ name: ${name}, source: { type: flink, url: "http://127.0.0.1:8081" } }]`;
    expect(parse({ WATTMESH_JOBS: jobs('new') }, `jobs: ${jobs('old')}`).jobs).toMatchObject([{ name: 'new' }]);
  });

  it('counts as unset when it is empty', () => {
    expect(parse({ WATTMESH_NAME: ' ' }, 'name: a').name).toBe('a');
  });

  it.each([
    [{ WATTMESH_CONTROL_MODE: 'on' }, 'WATTMESH_CONTROL_MODE: control.mode: expected one of observe, enforce'],
    [{ WATTMESH_POWER_FLOOR_WATTS: '40W' }, 'WATTMESH_POWER_FLOOR_WATTS: power.floorWatts: expected a number'],
    [{ WATTMESH_JOBS: '[{ name: a }]' }, 'WATTMESH_JOBS: jobs[0].source: is missing'],
    [{ WATTMESH_JOBS: '[{' }, 'WATTMESH_JOBS is not a list'],
  ])('is named when %j is wrong', (environment, message) => {
    expect(() => parse(environment)).toThrow(message);
  });

  it("gets the nearest name if it is mistyped, but Kubernetes' own do not", () => {
    const environment = {
      WATTMESH_CONTROL_MOD: 'x',
      WATTMESH_SERVICE_HOST: 'x',
      WATTMESH_PORT: 'x',
      WATTMESH_CONFIG: 'x',
    };
    expect(mistypedVariables(environment)).toEqual([expect.stringContaining('did you mean WATTMESH_CONTROL_MODE?')]);
  });
});
