import { parse } from 'csv-parse/sync';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { reportCsv } from '../../../node/tools/report/csv.ts';
import { reportHtml } from '../../../node/tools/report/html.ts';
import { parseMoment } from '../../../node/tools/report/period.ts';
import { reportText } from '../../../node/tools/report/text.ts';
import { sampleReport } from './sample-report.ts';

describe('the report', () => {
  it("gives cost and CO2 at the operator's factors, and none without them", () => {
    const text = reportText(sampleReport({ factors: { pricePerKwh: 100, currency: 'JPY', co2GramsPerKwh: 500 } }));
    expect(text).toMatch(/Energy saved +0.00900 kWh.*\n.*18.8%.*\nCost saved +0.900 JPY.*\nCO2 saved +0.00450 kg/);
    expect(reportText(sampleReport())).not.toMatch(/Cost saved|CO2 saved/);
  });

  it.each([reportText, reportHtml, reportCsv])(
    '%o says what the watts are, who is missing, and when there is not enough data',
    (render) => {
      for (const part of [/CPU packages/, /modelled/, /gone.*not connected/])
        expect(render(sampleReport())).toMatch(part);
      expect(render(sampleReport())).not.toMatch(/not enough data/i);
      expect(render(sampleReport({ count: 8 }))).toMatch(/not enough data/i);
    },
  );

  it('says in its headline when only a part of the time was compared', () => {
    expect(reportText({ ...sampleReport(), comparedShare: 0.3 })).toContain(
      "energy in the 30% of the hosts' time that was compared.",
    );
  });

  it('keeps names as text, and a loss as a number', () => {
    const name = '=cmd|"<b>,\u001b[2J';
    const report = sampleReport({ name, savedWatts: -1 });
    expect(reportText(report)).toContain('The caps saved no energy');
    expect(reportText(report)).not.toContain('\u001b');
    expect(reportHtml(report)).not.toContain('"<b>');
    const [, host] = parse(reportCsv(report), { columns: true });
    expect(host).toMatchObject({ scope: 'host', name: `'${name}`, saved_kwh: '-0.0006' });
  });
});

describe('a time on the command line, in Berlin', () => {
  const read = (text, end) => {
    vi.stubEnv('TZ', 'Europe/Berlin');
    onTestFinished(() => void vi.unstubAllEnvs());
    return new Date(parseMoment(text, end, Date.UTC(2026, 5, 10, 12))).toISOString().slice(0, 16);
  };

  it.each([
    ['90m', 'since', '2026-06-10T10:30'],
    ['1w ago', 'since', '2026-06-03T12:00'],
    ['yesterday', 'since', '2026-06-08T22:00'],
    ['2026-05', 'until', '2026-05-31T22:00'],
    ['2026-01-31 08:00', 'since', '2026-01-31T07:00'],
    ['2026-01-31T08:00-05:00', 'since', '2026-01-31T13:00'],
  ])('%s as --%s is %s UTC', (text, end, expected) => expect(read(text, end)).toBe(expected));

  it.each([
    ['2026-02-30', 'not in the calendar'],
    ['2026-10-25 02:30', 'comes twice'],
    ['soon', 'is not a time'],
  ])('%s is refused', (text, message) => expect(() => read(text, 'since')).toThrow(message));
});
