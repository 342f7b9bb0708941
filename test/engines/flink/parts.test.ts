import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { CheckpointWatch } from '../../../node/engines/flink/checkpoints.ts';
import { Dating } from '../../../node/engines/flink/dating.ts';
import { localTaskManagers } from '../../../node/engines/flink/local-task-managers.ts';
import { parseFlinkDurationMs } from '../../../node/engines/flink/survey.ts';
import { scratchDir } from '../../support/helpers.ts';

describe("this host's TaskManagers", () => {
  const all = [
    { id: 'by-address', address: '192.0.2.7' },
    { id: 'by-name', address: 'Node-1.example.org' },
    { id: 'by-longer-name', address: 'node-10.example.org' },
    { id: 'on-loopback', address: 'localhost' },
    { id: 'node-1-pod', address: '198.51.100.9' },
    { id: 'shop-taskmanager-1-2', address: '2001:db8::5' },
  ];
  const selector = (settings, host = 'node-1') =>
    localTaskManagers({ url: 'http://flink.example.org:8081', ...settings }, { host, key: 'source' });
  const select = (settings, host) => selector(settings, host)(all).map(({ id }) => id);

  test('by default have one of its names or addresses', () => {
    const interfaces = vi.spyOn(os, 'networkInterfaces').mockReturnValue({ eth0: [{ address: '192.0.2.7' }] });
    onTestFinished(() => interfaces.mockRestore());

    expect(select({})).toEqual(['by-address', 'by-name']);
    expect(select({ url: 'http://127.0.0.1:8081' })).toContain('on-loopback');
  });

  test('are found by name where a sandbox hides its addresses', () => {
    const interfaces = vi.spyOn(os, 'networkInterfaces').mockImplementation(() => {
      throw new Error('uv_interface_addresses returned Unknown system error 97');
    });
    onTestFinished(() => interfaces.mockRestore());

    expect(select({})).toEqual(['by-name']);
  });

  test.each([
    ['$host-*', ['node-1-pod']],
    [
      ['198.51.100.0/24', '2001:db8::/64'],
      ['node-1-pod', 'shop-taskmanager-1-2'],
    ],
    [{ 'node-1': '192.0.2.*', 'node-2': '*' }, ['by-address']],
    [{ 'node-2': '*' }, []],
  ])('can be named as %j', (taskManagers, expected) => {
    expect(select({ taskManagers })).toEqual(expected);
  });

  test("take the host's name as text", () => {
    expect(select({ taskManagers: '$host-pod' }, '*')).toEqual([]);
    expect(select({ taskManagers: '$host-pod' }, 'node.1')).toEqual([]);
  });

  test('can be the pods that the kubelet keeps logs for, as they come', () => {
    const podLogDir = scratchDir();
    const local = selector({ podLogDir });
    expect(local(all)).toEqual([]);

    fs.mkdirSync(path.join(podLogDir, 'streams_shop-taskmanager-1-2_0b9c2e1a'));
    expect(local(all)).toEqual([all.at(-1)]);
  });

  test.each([
    ['tm-0.flink.shop.svc.cluster.local', true],
    ['tm-0.flink.shop', true],
    ['tm-0', true],
    ['tm-0.flink.bank.svc.cluster.local', false],
    ['tm-0.flink.bank', false],
    ['tm-01.flink.shop.svc', false],
  ])('%s is the pod tm-0 of the namespace shop: %s', (address, isLocal) => {
    const podLogDir = scratchDir();
    fs.mkdirSync(path.join(podLogDir, 'shop_tm-0_0b9c2e1a'));

    expect(selector({ podLogDir })([{ id: `${address}:6122-4f9a10`, address }])).toHaveLength(Number(isLocal));
  });

  test.each([
    ['node-1', 'node-1.east.example.org', {}, true],
    ['node-1.east.example.org', 'node-1', {}, true],
    ['node-1.east.example.org', 'node-1.west.example.org', {}, false],
    ['node-1', 'node-1.flink.shop.svc.cluster.local', {}, false],
    ['198.51.100.7', '198', {}, false],
    ['node-1', 'node-10', { taskManagers: '$host*' }, false],
    ['node-1', 'node-1.example.org', { taskManagers: '$host*' }, true],
    ['node-1', 'localhost', { url: 'http://node-1:8081' }, true],
  ])('on %s, the address %s with %j is local: %s', (host, address, settings, isLocal) => {
    expect(selector(settings, host)([{ id: 'tm', address }])).toHaveLength(Number(isLocal));
  });

  test('refuse a bad subnet or a missing folder at the start', () => {
    expect(() => selector({ taskManagers: '10.0.0.0/40' })).toThrow('source.taskManagers: 10.0.0.0/40 is not a subnet');
    expect(() => selector({ podLogDir: path.join(scratchDir(), 'none') })).toThrow(/source.podLogDir: .*ENOENT/);
  });
});

describe('checkpoints', () => {
  function watching() {
    const watch = new CheckpointWatch();
    return (nowMs, completed, lastMs, { failed = 0, running = 0 } = {}) => {
      const metrics = {
        numberOfCompletedCheckpoints: completed,
        numberOfFailedCheckpoints: failed,
        numberOfInProgressCheckpoints: running,
        lastCheckpointDuration: lastMs,
      };
      watch.observe(new Map(Object.entries(metrics)), nowMs);
      return watch.hold;
    };
  }

  test('hold the caps while one drags on', () => {
    const observe = watching();

    expect(observe(0, 1, 500, { running: 1 })).toBeUndefined();
    expect(observe(3000, 2, 500, { running: 1 })).toBeUndefined();
    expect(observe(6000, 2, 500, { running: 1 })).toContain('from 0.5 s to 3 s');
  });

  test('hold them from a failure until the next success, but not for old failures', () => {
    const observe = watching();

    expect(observe(0, 1, 500, { failed: 7 })).toBeUndefined();
    expect(observe(3000, 1, 500, { failed: 8 })).toContain('failed');
    expect(observe(6000, 1, 500, { failed: 8 })).toContain('failed');
    expect(observe(9000, 2, 500, { failed: 8 })).toBeUndefined();
  });

  test('that stay slow become the normal', () => {
    const observe = watching();
    const holds = Array.from({ length: 80 }, (_, count) => observe(count * 10_000, count, count < 40 ? 500 : 8000));

    expect(holds[60]).toContain('slowed');
    expect(holds[79]).toBeUndefined();
  });
});

test('a fetch that is seen late is dated by the promptest ones, and not by one freak', () => {
  const dating = new Dating();
  const delaysMs = [900, 20, 400, 30, -5000, 700, 20, 950];
  delaysMs.forEach((delayMs, index) => dating.observe(index * 10_000, 500_000 + index * 10_000 + delayMs));

  expect(dating.localMs(70_000)).toBe(570_020);
});

test("Flink's durations", () => {
  const texts = ['500', '500 ms', '2s', '10 seconds', '1 min', 'PT1S'];

  expect(texts.map(parseFlinkDurationMs)).toEqual([500, 500, 2000, 10_000, 60_000, null]);
});
