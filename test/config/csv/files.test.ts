import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { readCpuCurve } from '../../../node/config/csv/cpu-curve-file.ts';
import { readTrace } from '../../../node/config/csv/trace-file.ts';
import { UserError } from '../../../node/model/errors.ts';
import { scratchDir } from '../../support/helpers.ts';
import { pairs, saved } from './support.ts';

describe('a trace', () => {
  const plain = 'seconds,rate\n0,1200.5\n60,980\n120,15\n';
  const stamped = (...times) => `Time,in\n"${times[0]}",1200.5\n"${times[1]}",980\n"${times[2]}",15\n`;

  test.each(
    Object.entries({
      plain,
      'no header': '0,1200.5\n60,980\n120,15',
      'BOM and CRLF': `\uFEFF${plain.replaceAll('\n', '\r\n')}`,
      'UTF-16 with tabs': Buffer.from(`\uFEFF${plain.replaceAll(',', '\t')}`, 'utf16le'),
      'big-endian UTF-16': Buffer.from(plain, 'utf16le').swap16(),
      'Windows-1252 with a dash for a gap': Buffer.from('t;in\n0;1\xa0200,5\n9;\x96\n60;980\n120;15', 'latin1'),
      'Windows-1252': Buffer.from(plain.replace('rate', 'débit'), 'latin1'),
      'semicolons and decimal commas': 'sep=;\nZeit;Last\n0;1.200,5\n60;980\n120;15\n',
      'aligned with spaces': '  0   1200.5\n 60    980\n120     15\n',
      'titles, comments and a total': `Load, last week\nExported,2024-05-01\n\n${plain}# end\nTotal,2195.5\n`,
      'gaps of every spelling': 'seconds,rate\n0,1200.5\n10,\n20,null\n30,NaN\n60,980\n120,15\n130,#N/A\n',
      'newest first, with a repeat': 'rate,seconds\n15,120\n980,60\n980,60\n1200.5,0\n',
      'a unit in the header': 'elapsed_min,in\n0,1200.5\n1,980\n2,15\n',
      "Grafana's formatted values": 'Time,200\n0,1.2005 K req/s\n60,980 req/s\n120,15 req/s\n',
      "Grafana's series as rows": 'Series;Time;Value\na;0;1200.5\na;60;980\na;120;15\n',
      'epoch milliseconds': stamped(1714521600000, 1714521660000, 1714521720000),
      'spreadsheet serial dates': stamped(45413, 45413.00069444, 45413.00138889),
      'zones that change': stamped('2024-10-27T02:59:00+02:00', '2024-10-27T02:00:00+01:00', '2024-10-27T01:01:00Z'),
      'month first': stamped('3/1/2024 11:59 PM', '3/2/2024 12:00 AM', '3/2/2024 12:01 AM'),
      'day first': stamped('01/03/2024 23:59', '02/03/2024 00:00', '02/03/2024 00:01'),
      'month names': stamped('Mar 1, 2024 @ 23:59:00.000', 'Mar 2, 2024 @ 00:00:00.000', '2 March 2024 00:01'),
      'times of day': stamped('23:59', '00:00', '00:01'),
      'date and time apart': 'date,time,in\n1.3.24,23:59,1200.5\n2.3.24,00:00,980\n2.3.24,00:01,15\n',
    }),
  )('reads the same as %s', (_, content) => {
    expect(pairs(content).join(' ')).toBe('0,1200.5 60,980 120,15');
  });

  test('takes the named one of several series', () => {
    expect(pairs('Time,in,out\n0,1,2\n9,3,4\n', 'OUT').join(' ')).toBe('0,2 9,4');
  });

  test.each([
    ['seconds,rate\n0,1\n\n60,lots\n120,3\n', /line 4: the rate "lots" is not a number/],
    ['seconds,rate\nsoon,1\n60,2\n120,3\n', /line 2: the time "soon"/],
    ['seconds,rate\n0,1\n60,-2\n', /line 3: .* is negative/],
    ['seconds,rate\n0,1\n60,2,5\n', /line 3: 3 values/],
    ['seconds,rate\n0,1\n60,2\n60,3\n', /line 4: .* line 3/],
    ['seconds,rate\n0,1\n60,"2\n', /line 3: a quote is not closed/],
    ['seconds;rate\n0;980\n60;1.234\n', /line 3: .* decimals or thousands/],
    ['date,rate\n01/02/2024,1\n01/03/2024,2\n', /line 3: .* the day or the month/],
    ['date,rate\n2024-02-28,1\n2024-02-30,2\n', /line 3: "2024-02-30" is not a time/],
    ['Time,in,out\n0,1,2\n9,3,4\n', /--column: "in", "out"/],
    ['seconds,rate\n0,1\n', /only one sample/],
    ['', /no row with two values/],
    ['PK\x03\x04\0\0', /not a text file/],
  ])('refuses %j', (content, message) => {
    expect(() => pairs(content)).toThrow(UserError);
    expect(() => pairs(content)).toThrow(message);
  });

  test('names a missing file', () => {
    expect(() => readTrace(path.join(scratchDir(), 'gone.csv'))).toThrow(/gone.csv does not exist/);
  });

  test('interpolates in any order, and gives scaled stretches', () => {
    const trace = readTrace(saved('seconds,rate\n100,10\n110,30\n130,10\n'));
    expect([20, 5, -1, 99].map((seconds) => trace.rateAt(seconds))).toEqual([20, 20, 10, 10]);
    const stretch = trace.stretch(5, 15).scaledTo(3);
    expect(stretch.samples.map((s) => [s.seconds, s.rate]).join(' ')).toBe('0,2 5,3 15,2');
    expect(trace.stretch(20, 1000).durationSeconds).toBe(10);
  });
});

describe('a CPU curve', () => {
  test.each(
    Object.entries({
      plain: 'speed,watts\n0,40\n0.5,60\n1,80\n',
      'percent, falling, columns swapped': 'Power (W);Speed\n80;100%\n60;50%\n40;0%\n',
      'no point at speed 0': 'cap,throughput,watts\n90,2000,80\n60,1000,60\n',
      'noise at the top': 'speed,watts\n0,40\n0.5,60\n0.99,81\n1,80\n',
    }),
  )('reads the same as %s', (_, content) => {
    const curve = readCpuCurve(saved(content));
    expect(curve.map((point) => [point.speed, point.watts]).join(' ')).toBe('0,40 0.5,60 1,80');
  });

  test.each([
    ['speed,watts\n0,40\n0.5,90\n1,60\n', /line 4: 60 W is less than the 90 W of line 3/],
    ['speed,watts\n#DIV/0!,40\n0.5,60\n1,80\n', /line 2: the speed/],
    ['speed,watts\n1,80\n', /fewer than two/],
    ['a,b,c\n1,2,3\n4,5,6\n', /cannot tell the speed/],
  ])('refuses %j', (content, message) => {
    expect(() => readCpuCurve(saved(content))).toThrow(message);
  });
});
