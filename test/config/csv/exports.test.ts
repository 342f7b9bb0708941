import { describe, expect, test } from 'vitest';
import { readCpuCurve } from '../../../node/config/csv/cpu-curve-file.ts';
import { pairs, saved } from './support.ts';

const read = (content, column?) => pairs(content, column).join(' ');
const timesOf = (header, times) =>
  pairs(`${header},rate\n${times.map((time) => `${time},5\n`).join('')}`).map(([at]) => at);
const ratesOf = (rates) =>
  pairs(`Time,in\n${rates.map((rate, i) => `${i},${rate}\n`).join('')}`).map(([, rate]) => rate);

describe('times', () => {
  test.each([
    ['time', '2024-10-27 02:59:00 +0200 CEST', '2024-10-27 02:00:00 +0100 CET', 60],
    ['time', '2024-05-31 10:00:00.250000001 +0000 UTC m=+0.000012345', '2024-05-31 10:00:01 +0000 UTC m=+0.75', 0.75],
    ['time', '2024-05-31 10:00:00 -0300 -03', '2024-05-31 18:46:00 +0545 +0545', 60],
    ['time', '2024-05-31 10:00:00 CEST', '2024-05-31 10:01:00 CEST', 60],
    ['time', '2024-10-27T02:59+02:00[Europe/Berlin]', '2024-10-27T02:00+01:00[Europe/Berlin]', 60],
    ['time', 'Fri May 31 2024 10:00:00 GMT+0200 (Central European Summer Time)', 'Fri May 31 2024 08:01:00 GMT', 60],
    ['day', '20240531', '20240601', 86_400],
    ['hour', '2024053123', '2024060100', 3600],
    ['minute', '202405312359', '202406010000', 60],
    ['ts', '20240531235959', '20240601000000', 1],
    ['ts', '20240531235959500', '20240601000000000', 0.5],
    ['time', '20240531T235900Z', '20240601T020000+0200', 60],
    ['time', '20240531 235900', '20240601 000000', 60],
    ['time', '20240531-23:59:00', '20240601-00:00:00', 60],
    ['minute', '1717149600', '1717149660', 60],
    ['hour', '1717149600000', '1717153200000', 3600],
    ['minute', '28619160', '28619161', 60],
    ['minute', '45413.5', '45413.50069444', 60],
    ['time', '1717149600000000000', '1717149660500000000', 60.5],
    ['elapsed_ns', '0', '60000000000', 60],
    ['elapsedMs', '0', '60000', 60],
    ['seconds', '240531', '240601', 70],
  ])('under %s, from %s to %s', (header, from, to, seconds) => {
    expect(timesOf(header, [from, to])).toEqual([0, seconds]);
  });

  test.each([
    [['2024-10-27 02:59:00 CEST', '2024-10-27 02:00:00 CET'], /line 3: .* CET" is in another zone.* offsets/],
    [['2024-05-31 10:00:00 +0200 or so', '2024-05-31 10:01:00 +0200 or so'], /line 3: .* or so" is neither/],
    [['20240228', '20240229', '20240230'], /line 4: "20240230" is not a time/],
    [['240531', '240601'], /line 2: "240531" may be seconds, or a date/],
    [['31052024', '01062024'], /line 2: "31052024" may be/],
    [['105900', '110000'], /line 2: "105900" may be/],
    [['0959', '1000'], /line 2: "0959" may be/],
    [['1717149600', '1717149660000'], /line 3: .* is decades from/],
  ])('%j are refused', (times, message) => {
    expect(() => timesOf('time', times)).toThrow(message);
  });

  test('a compact date joins the time of day beside it', () => {
    expect(read('date,time,in\n20240531,23:59,1\n20240601,00:00,2\n')).toBe('0,1 60,2');
    expect(read('date,time,rate\n20240531,235900,1\n20240601,000000,2\n')).toBe('0,1 60,2');
  });

  test('a space inside a value divides no columns', () => {
    expect(read('12:59:00 PM 1.2 K\n01:00:00 PM 850\n')).toBe('0,1200 60,850');
    expect(read('2024-10-27 02:59:00 +0200 CEST 5\n2024-10-27 02:00:00 +0100 CET 6\n')).toBe('0,5 60,6');
  });
});

describe('units', () => {
  test.each([
    ['850 ops/m|1.13K ops/m|2B ops/m', '850|1130|2000000000'],
    ['850|1.2 K|3 Mil|1 Bil', '850|1200|3000000|1000000000'],
    ['850 mreq/s|2 req/s|1.5 kreq/s', '0.85|2|1500'],
    ['850 msg/s|1K msg/s|7 Msgs/s', '850|1000|7'],
    ['120 rpm|3 req/s|1.2K req/min|7200 ops/h|0', '2|3|20|2|0'],
    ['512 B/s|1 KiB/s|2 MB/s', '512|1024|2000000'],
    ['2 rps|850 mrps', '2|0.85'],
    ['900 bps|2 kbps|1 Mbps', '900|2000|1000000'],
  ])('%s', (rates, expected) => {
    expect(ratesOf(rates.split('|')).join('|')).toBe(expected);
  });

  test.each([
    ['2|850 m|3', /line 3: the rate "850 m" has an "m", which may be milli, minutes or millions.*Formatted data/],
    ['900 M|1.2 B|1 M', /line 3: the rate "1.2 B" has an unknown unit/],
    ['2 req/s|3 kB/s', /line 3: the rate "3 kB\/s" has another unit than "2 req\/s" in line 2/],
    ['2 clicks/s|850 mclicks/s', /line 3: .* another unit/],
    ['2|850 m/s', /line 3: .* another unit/],
    ['850 m|900 m', /line 3: "900 m" is neither/],
    ['2 ops/s|60 ops/m|5', /line 4: the rate "5" has another unit/],
  ])('%s is refused', (rates, message) => {
    expect(() => ratesOf(rates.split('|'))).toThrow(message);
  });

  test('a column in an unknown unit is not passed over for another', () => {
    expect(() => read('Time,in,errors\n0,850 m,0\n9,900 m,1\n')).toThrow('--column: "in", "errors"');
  });

  test('a CPU curve may have them', () => {
    expect(readCpuCurve(saved('speed,power\n0 ops/m,900 mW\n1.2K ops/m,2 W\n')).map(({ watts }) => watts)).toEqual([
      0.9, 2,
    ]);
  });
});

describe('InfluxDB', () => {
  const at = (seconds) => new Date(Date.UTC(2024, 4, 31, 10, 0, seconds)).toISOString();
  const nanoseconds = (seconds) => `${1717149600 + seconds}000000000`;
  const flux = (table, job, samples) =>
    '#group,false,false,true,true,false,false,true,true\n#default,_result,,,,,,,\n' +
    ',result,table,_start,_stop,_time,_value,_field,job\n' +
    samples.map(([seconds, rate]) => `,,${table},${at(0)},${at(999)},${at(seconds)},${rate},rate,${job}\n`).join('') +
    '\n';
  const shell = (_, job, samples) =>
    `name: records\ntags: job=${job}\ntime                mean\n----                ----\n` +
    `${samples.map(([seconds, rate]) => `${nanoseconds(seconds)} ${rate}\n`).join('')}\n`;
  const shellCsv = (_, job, samples) =>
    `name,tags,time,mean\n${samples.map(([seconds, rate]) => `count,job=${job},${nanoseconds(seconds)},${rate}\n`).join('')}`;
  const samples = (text) => text.split(' ').map((pair) => pair.split(',').map((part) => part && Number(part)));

  describe.each(Object.entries({ flux, shell, shellCsv }))('%s', (name, table) => {
    const label = (job) => (name === 'flux' ? job : `job=${job}`);
    const clicks = table(0, 'clicks', samples('0,1 30, 60,2'));

    test('one series', () => {
      expect(read(clicks)).toBe('0,1 60,2');
    });

    test('series that follow each other are joined', () => {
      expect(read(clicks + table(1, 'clicks2', samples('120,3 180,4')))).toBe('0,1 60,2 120,3 180,4');
    });

    test('series side by side need a choice, also where no two times are the same', () => {
      const both = clicks + table(1, 'views', samples('1,70 61,80'));
      expect(() => read(both)).toThrow(/line \d+: a second series .* --column: ".*clicks", ".*views"/);
      expect(read(both, label('views'))).toBe('0,70 60,80');
      expect(() => read(both, 'buys')).toThrow('no column or series "buys"');
    });
  });

  test('a table with other columns is refused', () => {
    expect(() => read(`_time,_value\n${at(0)},1\n\n_value,_time\n2,${at(9)}\n`)).toThrow('line 4: a second table');
  });

  test('an empty field, which shifts aligned columns, is refused', () => {
    expect(() => read('time in out\n---- -- ---\n0    1  2\n60      3\n', 'in')).toThrow('line 4: 2 values');
  });
});

describe('a large file', () => {
  test.each([
    ['no row with two values', () => '\r\n'.repeat(100_000)],
    ['line 1: more than 1,048,576 characters', () => '1,'.repeat(600_000)],
    ['line 3: more than 10,000 columns', () => `0,1\n1,2\n${'1,'.repeat(20_000)}`],
    ['line 3: a quote is not closed', () => `0,1\n1,2\n2,"${'x\n'.repeat(100_000)}"`],
    ['more than 100,000 rows without a time or number', () => `0,1\n1,2\n${'#\n'.repeat(100_001)}`],
  ])('is refused with "%s"', (message, content) => {
    expect(() => read(content())).toThrow(message);
  });

  test('keeps its line numbers through empty lines and cells of several lines', () => {
    const rows = Array.from({ length: 2000 }, (_, i) => `${i},5,"a\nnote"\r\n\r\n`).join('');
    expect(() => read(`t,rate,note\n${rows}2000,lots,\n`)).toThrow('line 6002: the rate "lots"');
  });
});
