// A real Prometheus scrapes `wattmesh demo`.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { startPrometheus } from '../../../bench/servers/prometheus.ts';
import { launch, wattmesh } from '../../support/cluster.ts';
import { scratchDir, until } from '../../support/helpers.ts';

const PATIENCE_MS = 90_000;
const promtool = (args, input) => execFileSync('promtool', args, { input, encoding: 'utf8' });
const read = (file) => fs.readFileSync(`config/${file}`, 'utf8');
const { rules } = parse(read('alerts.yaml')).groups[0];

test('each alert rule has a test, and passes it', () => {
  expect(parse(read('alerts.test.yaml')).tests.map(({ name }) => name)).toEqual(rules.map(({ alert }) => alert));
  expect(promtool(['test', 'rules', 'config/alerts.test.yaml'])).toContain('SUCCESS');
});

test("the metrics pass promtool, and every query of the Grafana dashboard and every alert's metric has data", async () => {
  const demo = launch(['demo', '--stay', '--hosts', '3', '--duration', '10m']);
  const config = await until(() => /WATTMESH_CONFIG=(\S+)/.exec(demo.stdout)?.[1], PATIENCE_MS);
  onTestFinished(() => (demo.child.kill('SIGINT'), demo.ended));
  const targets = [...new Set(demo.stdout.match(/127\.0\.0\.1:\d+/g))];
  const options = { dir: scratchDir(), targets, scrapeInterval: '1s', job: 'wattmesh' };
  const prometheus = await startPrometheus(options, AbortSignal.timeout(PATIENCE_MS));
  onTestFinished(() => prometheus.stop());
  expect(await wattmesh('budget', '400', '--config', config)).toMatchObject({ code: 0 });

  const { panels, templating } = JSON.parse(read('grafana.json'));
  const [, metric, label] = /label_values\((\w+), (\w+)\)/.exec(templating.list[1].query);
  const pending = new Set([
    `${metric}{${label}="wattmesh"}`,
    ...panels.flatMap((panel) =>
      panel.targets.map(({ expr }) => expr.replaceAll('$job', 'wattmesh').replace(/\$__\w+/g, '1m')),
    ),
    ...rules.flatMap(({ expr }) => expr.match(/wattmesh_\w+|up\{.*\}/g)),
  ]);
  const dropAnswered = async () => {
    for (const query of pending) {
      const { data } = await (await fetch(`${prometheus.url}/api/v1/query?${new URLSearchParams({ query })}`)).json();
      if (data?.result.some(({ value }) => Number.isFinite(Number(value[1])))) pending.delete(query);
    }
    return [...pending];
  };
  await expect.poll(dropAnswered, { timeout: PATIENCE_MS, interval: 500 }).toEqual([]);
  for (const target of targets)
    expect(promtool(['check', 'metrics'], await (await fetch(`http://${target}/metrics`)).text())).toBe('');
});
