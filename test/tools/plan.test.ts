import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { planCommand } from '../../node/cli/plan.ts';
import { FakeFlink, vertex } from '../engines/flink/fake-flink.ts';
import { scratchDir } from '../support/helpers.ts';

const EXAMPLE = 'config/plan.yaml';
const PROFILE = 'profile: [{ rate: 10, cpuPercent: 50 }]';

async function run(...args) {
  const log = vi.spyOn(console, 'log').mockImplementation(() => undefined);
  try {
    await planCommand().parseAsync(args, { from: 'user' });
    return log.mock.calls.join('\n');
  } finally {
    log.mockRestore();
  }
}
const json = async (...args) => JSON.parse(await run(...args, '--json'));

function written(text) {
  const file = path.join(scratchDir(), 'plan.yaml');
  fs.writeFileSync(file, text);
  return file;
}

async function agentWith(entries) {
  const server = http.createServer((_, response) => response.end(JSON.stringify({ entries })));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `127.0.0.1:${server.address().port}`;
}
const learned = (host, jobs, throughput) => ({
  host,
  jobs,
  strategy: 'curve',
  wattsOrigin: 'measured',
  idleWatts: 10,
  points: [{ throughput, watts: 30 }],
});

describe('from a file', () => {
  test('the manual shows what the example prints', async () => {
    expect(fs.readFileSync('docs/reference/plan.md', 'utf8')).toContain(await run(EXAMPLE));
  });

  test('a file as Windows saves it gives the same plan', async () => {
    const text = `\uFEFF${fs.readFileSync(EXAMPLE, 'utf8').replaceAll('\n', '\r\n')}`;
    expect(await json(written(Buffer.from(text, 'utf16le')))).toEqual(await json(EXAMPLE));
  });

  test.each([
    [`  - { name: b, inputs: [c], ${PROFILE} }`, /:4: operators\[1\].inputs\[0\]: names no operator/],
    [`  - { name: b, inputs: [a, b], ${PROFILE} }`, /:4: operators\[1\].inputs: lead round in a cycle/],
    [`  - { name: a, ${PROFILE} }`, /:4: operators\[1\].name: is given twice/],
    [`  - { name: b, selectivty: 2, ${PROFILE} }`, /:4: .*did you mean selectivity/],
    ['  - { name: b, profile: [{ threads: 2, rate: 1, cpuPercent: 1 }] }', /:4: .*needs a row with threads: 1/],
    ['  - { name: b, profile: [{ rate: .inf, cpuPercent: 1 }] }', /:4: operators\[1\].profile\[0\].rate/],
    ['hosts:\n  - { name: h, curve: { points: [] } }', /:5: hosts\[0\].curve.points: must not be empty/],
  ])('%s is refused with its line and key', async (line, error) => {
    await expect(run(written(`rate: 5\noperators:\n  - { name: a, ${PROFILE} }\n${line}\n`))).rejects.toThrow(error);
  });

  test('a plan needs one graph, a source and a rate', async () => {
    await expect(run()).rejects.toThrow(/needs one graph/);
    await expect(run(EXAMPLE, '--flink')).rejects.toThrow(/not both/);
    await expect(run(written('operators: []'))).rejects.toThrow(/:1: operators: needs a source/);
    await expect(run(written(`operators: [{ name: a, ${PROFILE} }]`))).rejects.toThrow(/no target rate/);
  });

  test("an agent's curves count only where the job ran alone", async () => {
    const file = written(`name: j\nrate: 20\noperators: [{ name: a, ${PROFILE} }]`);
    const agent = await agentWith([learned('a', ['j'], 40), learned('b', ['j'], 20), learned('c', ['j', 'k'], 900)]);
    expect(await json(file, '--agent', agent)).toMatchObject({
      placement: 'least-power',
      hosts: [{ name: 'a', curveOrigin: 'measured', wattsOrigin: 'estimated' }, { name: 'b' }],
      power: { watts: 20, switchOff: ['b'] },
    });
    await expect(run(file, '--agent', agent, '--job', 'x')).rejects.toThrow(/no curve of x.*curves of j/);
  });
});

describe('from Flink', () => {
  /** Ten seconds pass whenever the command asks for a fresh fetch. */
  async function running(onFetch = (flink) => flink.advance(10_000)) {
    const flink = await FakeFlink.start(['a-tm', 'b-tm']);
    const tasks = [
      vertex('source', ['a-tm'], { rate: 100, busy: 0.05 }),
      vertex('split', ['a-tm', 'b-tm'], { rate: 500, busy: 0.4 }),
    ];
    flink.run('words', tasks);
    const answer = flink.answer.bind(flink);
    flink.answer = (url) => {
      if (url.search.endsWith('get=uptime')) onFetch(flink);
      const json = answer(url);
      if (url.pathname === '/taskmanagers') for (const each of json.taskmanagers) each.slotsNumber = 3;
      return json;
    };
    return flink;
  }

  test('a thread can do its rate over its busy share, and the saved file gives the same plan', async () => {
    const [{ url }, file] = [await running(), path.join(scratchDir(), 'saved.yaml')];
    const plan = await json('--flink', url, '--rate', '500', '--save', file);
    expect(plan.operators).toMatchObject([
      { name: 'source', rate: 500, threads: 1, cpuPercent: 25 },
      { name: 'split', rate: 5000, threads: 4, memoryPercent: null },
    ]);
    expect(plan.notes).toEqual([expect.stringMatching(/^source was busy under a tenth/)]);
    expect(await json(file, '--rate', '500')).toEqual({ ...plan, notes: [] });
    await expect(run('--flink', url, '--save', file)).rejects.toThrow(/exists/);
  });

  test("TaskManagers take their agents' names and curves, which count every task's records", async () => {
    const agent = await agentWith([learned('a', ['words'], 2200), learned('b', ['words'], 1100)]);
    const { hosts, power } = await json('--flink', (await running()).url, '--agent', agent);
    expect(hosts.map(({ name, throughput }) => `${name} ${throughput}`)).toEqual(['a 1100', 'b 0']);
    expect(power.switchOff).toEqual(['b']);
  });

  test('what cannot be measured is refused with the cause', async () => {
    const flink = await running(() => undefined);
    await expect(run('--flink', flink.url, '--job', 'other')).rejects.toThrow(/no job called other.*words/);
    await expect(run('--flink', flink.url)).rejects.toThrow(/did not move/);
    const restarting = await running(
      (each) => (each.advance(10_000), each.deploy(each.jobs[0], each.jobs[0].vertices)),
    );
    await expect(run('--flink', restarting.url)).rejects.toThrow(/restarted/);
    flink.stop();
    await expect(run('--flink', flink.url)).rejects.toThrow(/cannot be read/);
  });
});
