import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseSelector } from '../../node/metrics/exporter/selector.ts';
import { SeriesPicker } from '../../node/metrics/exporter/text-format.ts';

const pick = (selector, page, host = 'host-1') =>
  new SeriesPicker(parseSelector(selector, host)).pick(Buffer.from(page));
const valuesOf = (...args) => pick(...args).map(({ value }) => value);
const quote = (text) => `"${text.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n')}"`;

const PAGE = String.raw`# HELP records Counts records{job="a"} 99
# TYPE records counter
records{job="a",host="host-1",} 1.0
records{job="ab",host="host.1"} 2e0 1700000000000
records_total{job="a"} 97
my_records{job="a",note="records 96"} 98
  records { job = "b" , path="C:\\x \"y\" } #" }	+3
records 4
`;

describe('a selector', () => {
  test.for([
    ['records', [1, 2, 3, 4]],
    ['records{}', [1, 2, 3, 4]],
    ['records{job="a"}', [1]],
    [" records { job != 'a', } ", [2, 3, 4]],
    ['records{job=~"a"}', [1]],
    ['records{job=~"(?i)A.|B"}', [2, 3]],
    ['records{job!~"a.*",job!=""}', [3]],
    ['records{job=""}', [4]],
    ['records{host=~"host\\.1"}', [2]],
    ['records{host="$host"}', [1]],
    ['records{path=`C:\\x "y" } #`}', [3]],
    ['record', []],
  ])('%s picks %j', ([selector, values]) => expect(valuesOf(selector, PAGE)).toEqual(values));

  test("takes the host's name as text in a pattern", () => {
    expect(valuesOf('records{host=~"${host}"}', PAGE, 'host.1')).toEqual([2]);
  });

  test.for(['', '{job="a"}', 'rate(a[1m])', 'a{job=a}', 'a{job="a" b="c"}', 'a{job="a"', 'a{b=~"("}', 'a{b=~"x)|(y"}'])(
    'refuses %j',
    (selector) => expect(() => parseSelector(selector, 'host-1')).toThrow(SyntaxError),
  );
});

describe('a name in quotes', () => {
  const page = `# TYPE "records.in" counter
{"records.in"} 1
{"records.in","task.id"="a"} 2
 { "records.in" , "task.id" = "b", job="x" } 3
{"records.in.all"} 97
{"records.in"="x","other"} 98
other{note="records.in"} 99
{"größe \\"x\\""} 4
{"plain",job="x"} 5
plain{"task.id"="a"} 6
`;

  test.for([
    ['{"records.in"}', [1, 2, 3], true],
    ['{"records.in", "task.id"="a"}', [2], true],
    [`{'task.id'=~"a|b", job="x", "records.in"}`, [3], true],
    ['{__name__="records.in", job=""}', [1, 2], true],
    ['{`größe "x"`}', [4], true],
    ['plain{"task.id"="a"}', [6], true],
    ['{"plain"}', [5, 6], false],
  ])('%s picks %j', ([selector, values, needsUtf8]) => {
    expect(valuesOf(selector, page)).toEqual(values);
    expect(parseSelector(selector, '').needsUtf8).toBe(needsUtf8);
  });

  test.for(['a{"b"}', '{"a","b"}', '{""}', '{__name__=~"a.*"}', 'a.b'])('is refused in %s', (selector) =>
    expect(() => parseSelector(selector, '')).toThrow(SyntaxError),
  );
});

describe('a page', () => {
  test('may have a series twice, which counts once and at its higher value', () => {
    expect(valuesOf('a', 'a 1\na 1\na{x="1"} NaN\na{x="1"} 7\na{x="1"} 3\n')).toEqual([1, 7]);
  });

  test('may have a byte order mark, CRLF and no last newline', () => {
    expect(valuesOf('a', '\uFEFFa{x="1"} 1\r\na{x="2"} 2 5\r\na 3')).toEqual([1, 2, 3]);
  });

  test('may be OpenMetrics, with seconds and exemplars', () => {
    const page = 'a{x="1"} 1 1700000000.5 # {trace="b"} 0.7\na{x="2"} 2 # {trace="c"} 1 17\n# EOF\n';
    expect(pick('a', page).map(({ stampMs }) => stampMs)).toEqual([1_700_000_000_500, null]);
  });

  test('gives NaN for what is not finite', () => {
    expect(valuesOf('a', 'a{x="1"} NaN\na{x="2"} +Inf\na{x="3"} -Infinity\n')).toEqual([NaN, NaN, NaN]);
  });

  test.for(['a{x="1"}', 'a{x="1} 1', 'a{x=1} 1', 'a 1,5', 'a 0x10', 'a 1 2 3', 'a ', `a${' '.repeat(70_000)}1`])(
    'is refused for a broken line of the metric (%#)',
    (page) => expect(() => pick('a', page)).toThrow(/^the metric a /),
  );

  test('is not refused for a broken line of another metric', () => {
    expect(valuesOf('a', 'b{x= \na 1\n')).toEqual([1]);
  });
});

describe('fuzzed', () => {
  const text = fc.string({ unit: fc.constantFrom(...'a{}",=\\\n #é😀\t'), maxLength: 12 });

  test('any labels come back as they were written, on each of two pages', () => {
    const series = fc.uniqueArray(fc.tuple(text, fc.double({ noNaN: true, noDefaultInfinity: true })), {
      minLength: 1,
      selector: ([label]) => label,
    });
    const property = fc.property(series, (all) => {
      const page = Buffer.from(all.map(([label, value]) => `a{x=${quote(label)},y="a"} ${value}\n`).join(''));
      const picker = new SeriesPicker(parseSelector(`a{x!=${quote(all[0][0])}}`, ''));
      const others = all.slice(1).map(([, value]) => value + 0);
      for (let i = 0; i < 2; i++) expect(picker.pick(page).map(({ value }) => value)).toEqual(others);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  test('a damaged page gives finite numbers, NaN or a SyntaxError', () => {
    const property = fc.property(fc.nat(PAGE.length), fc.nat(20), text, (at, cut, inserted) => {
      let samples = [];
      try {
        samples = pick('records{job=~"a.*"}', PAGE.slice(0, at) + inserted + PAGE.slice(at + cut));
      } catch (error) {
        expect(error).toBeInstanceOf(SyntaxError);
      }
      for (const { value } of samples) expect(Number.isFinite(value) || Number.isNaN(value)).toBe(true);
    });
    fc.assert(property, { seed: 2, numRuns: 3000 });
  });

  test.for(['"', '\\', ' ', '1', '{', '""', 'x="",', '1 '])(
    'a longest line of %j is settled without backtracking',
    (unit) => {
      for (const start of ['a{', 'a ', 'a{x="', 'a 1 ']) {
        expect(() => pick('a', `${start}${unit.repeat(60_000 / unit.length)}!`)).toThrow(SyntaxError);
      }
    },
  );
});
