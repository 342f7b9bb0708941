import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { loadConfig, parseConfig } from '../../node/config/load.ts';
import { jobsOfThisHost } from '../../node/config/schema.ts';
import { scratchDir } from '../support/helpers.ts';

const parse = (text) => parseConfig(text, '/etc/wattmesh/w.yaml');
const job = (name, more = '') =>
  `  - name: ${name}\n${more}    source: { type: exporter, url: "http://127.0.0.1:9249/metrics", processed: records }\n`;

describe('a valid file', () => {
  it('observes by default', () => {
    expect(parse('').control).toMatchObject({ mode: 'observe', strategy: 'curve', interval: 1000, lease: 10_000 });
  });

  it('takes the defaults for a section whose lines are commented out', () => {
    expect(parse('control:\n  # mode: enforce\njobs:\n')).toMatchObject({ control: { mode: 'observe' }, jobs: [] });
  });

  it('resolves paths against its own folder', () => {
    expect(parse('dataDir: data\nmesh: { secretFile: ../key }')).toMatchObject({
      dataDir: '/etc/wattmesh/data',
      mesh: { secretFile: '/etc/key' },
    });
  });

  it('gives a host only its own jobs', () => {
    const config = parse(
      `name: a\njobs:\n${job('all')}${job('mine', '    hosts: [a]\n')}${job('no', '    hosts: [b]\n')}`,
    );
    expect(jobsOfThisHost(config).map(({ name }) => name)).toEqual(['all', 'mine']);
  });

  it('may use one anchor many times', () => {
    const { jobs } = parse(`jobs:\n${job('a', `    hosts: [&h x${', *h'.repeat(120)}]\n`)}`);
    expect(jobs[0].hosts).toEqual(Array(121).fill('x'));
  });

  const text = 'name: hôte\ncontrol:\n  interval: 2s\n';
  it.each([
    ['a BOM and CRLF', Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`)],
    ['Windows-1252', Buffer.from(text, 'latin1')],
    ['UTF-16 without its mark', Buffer.from(text, 'utf16le')],
    ['UTF-16LE', Buffer.from(`\uFEFF${text}`, 'utf16le')],
    ['UTF-16BE', Buffer.from(`\uFEFF${text}`, 'utf16le').swap16()],
  ])('may be saved with %s', (_, bytes) => {
    const file = path.join(scratchDir(), 'w.yaml');
    fs.writeFileSync(file, bytes);
    expect(loadConfig(file)).toMatchObject({ name: 'hôte', control: { interval: 2000 } });
  });
});

describe('a wrong file', () => {
  it.each([
    ['control:\n  mode: enforced', 'w.yaml:2: control.mode: expected one of observe, enforce (found "enforced")'],
    ['name: a\ncontrol:\n  intervall: 1s', 'w.yaml:3: control.intervall: is not a setting; did you mean interval?'],
    ['http: { colour: red }', 'http.colour: is not a setting; the settings here are listen, tokenFile'],
    ['control: { interval: 1 }', 'control.interval: expected a duration with its unit'],
    ['control: { interval: 100ms }', 'control.interval: must be from 500ms to 1m'],
    ['control: { interval: 5s }', 'control.lease: must be at least 3 times control.interval, so 15s or more'],
    ['http: { listen: 7401 }', 'http.listen: expected host:port'],
    ['name: ..', 'w.yaml:1: name: cannot be part of a URL, where it means a folder; choose another'],
    [`jobs:\n${job('.')}`, 'w.yaml:2: jobs[0].name: cannot be part of a URL'],
    ['name: "a\\ud800"', 'name: holds half of a surrogate pair'],
    ['name: 12', 'name: expected text; put it in quotes'],
    ['jobs:\n  - name: a\n', 'w.yaml:2: jobs[0].source: is missing'],
    ['jobs:\n  - name: a\n    source: { type: spark }', 'w.yaml:3: jobs[0].source.type: expected one of exporter'],
    [`jobs:\n${job('a')}${job('a')}`, 'w.yaml:4: jobs[1].name: must differ from the name of jobs[0]'],
    ['control:\n\tmode: enforce', /w.yaml:2: .*Indent with spaces/],
    ['name:\u00a0a\nlogLevel: info', 'w.yaml:1: this line has a no-break space'],
    ['name: a\nname: b', /w.yaml:2: .*unique/],
    ['```yaml\nname: a\n```', 'w.yaml:1: this line is a fence of Markdown'],
    ['just some words', 'the whole file: expected a section of settings'],
  ])('%j is refused with its line and key', (text, message) => {
    expect(() => parse(text)).toThrow(message);
  });

  const numbered = (count, line) => Array.from({ length: count }, (_, i) => line(i)).join('\n');
  it.each([
    ['10,000 entries', numbered(10_001, (i) => `k${i}: 1`)],
    ['10,000 anchors and aliases', `a: &a 1\nb: [${'*a,'.repeat(10_000)}]`],
    ['300,000 marks', `a: [${','.repeat(300_000)}]`],
    ['64 levels', `a: ${'['.repeat(100_000)}`],
    ['64 levels', '- '.repeat(100_000)],
    ['64 levels', numbered(100, (i) => `${' '.repeat(i)}a:`)],
    ['500,000 values', `a0: &a0 []\n${numbered(40, (i) => `a${i + 1}: &a${i + 1} [*a${i}, *a${i}]`)}`],
    ['500,000 values', `a0: &a0 {}\n${numbered(40, (i) => `a${i + 1}: &a${i + 1} {<<: [*a${i}, *a${i}]}`)}`],
    ['500,000 values', 'control: &a { search: *a }'],
  ])('is refused for more than %s', (limit, text) => {
    expect(() => parse(text)).toThrow(new RegExp(`w.yaml:\\d+: more than ${limit}`));
  });

  it('is refused if it is not text', () => {
    expect(() => parse('\x7fELF\x02\0\0')).toThrow('w.yaml: not a text file');
  });

  it('shows twenty problems at most', () => {
    expect(() => parse(numbered(500, (i) => `k${i}: 1`))).toThrow(/^(.*is not a setting.*\n){19}.*k19: .*$/);
  });

  it('lists every problem at once', () => {
    expect(() => parse('nam: a\nlogLevel: loud')).toThrow(/logLevel.*\n.*did you mean name/);
  });

  it('is named if it is missing or endless', () => {
    expect(() => loadConfig('/nowhere/w.yaml')).toThrow('The configuration /nowhere/w.yaml does not exist');
    expect(() => loadConfig('/dev/zero')).toThrow('larger than 1 MiB');
  });
});

it('a header that is written wrongly is refused without its value', () => {
  const source = '{ type: exporter, url: "http://127.0.0.1:1/", processed: n, headers: "X-Key: s3cr3t" }';
  const parse = () => parseConfig(`jobs: [{ name: a, source: ${source} }]`, 'w.yaml');
  expect(parse).toThrow(/headers/);
  expect(parse).not.toThrow(/s3cr3t/);
});
