// One table for a spreadsheet. `scope` says what a row is about; an empty cell is unknown, or does not apply.
import { stringify } from 'csv-stringify/sync';
import type { EstimateAnswer, FindingAnswer } from '../../api/report-answer.ts';
import { unknownNote } from './job-wording.ts';
import { worthOf, type EnergyReport } from './wording.ts';

type ReportRow = Record<string, string | number | null | undefined>;

const ends = (name: string, estimate: EstimateAnswer | null | undefined): ReportRow => ({
  [name]: estimate?.value,
  [`${name}_low`]: estimate?.low,
  [`${name}_high`]: estimate?.high,
});

function findingRow(
  report: EnergyReport,
  scope: string,
  finding: FindingAnswer & Partial<Pick<EnergyReport, 'since' | 'until' | 'wattsOrigin'>>,
  name = '',
): ReportRow {
  const { since = report.since, until = report.until, wattsOrigin = report.wattsOrigin, saving } = finding;
  const { savedCost, savedCo2Kg } = worthOf(finding, report.factors);
  return {
    scope,
    name,
    since,
    until,
    verdict: finding.verdict,
    power: wattsOrigin && `CPU packages, ${wattsOrigin}`,
    baseline: saving?.baseline,
    used_kwh: finding.usedKwh,
    ...ends('saved_kwh', saving?.savedKwh),
    ...ends('saved_percent', saving?.savedPercent),
    capped_joules_per_record: saving?.cappedJoulesPerRecord,
    ...ends('uncapped_joules_per_record', saving?.uncappedJoulesPerRecord),
    ...ends('saved_cost', savedCost),
    currency: savedCost && report.factors.currency,
    ...ends('saved_co2_kg', savedCo2Kg),
    compared_share: finding.comparedShare,
    capped_windows: finding.windows.capped,
    lifted_windows: finding.windows.lifted,
    time_with_metrics: null,
    within_objective: null,
    capped_within_objective: null,
    lifted_within_objective: null,
    note: finding.lacking?.reason,
    unknown_under_cap_seconds: null,
    unknown_under_cap_share: null,
  };
}

export function reportCsv(report: EnergyReport): string {
  const { since, until } = report;
  const whole = findingRow(report, 'total', report, report.host ?? '');
  const rows: ReportRow[] = [
    whole,
    ...report.hosts.map((host) => findingRow(report, 'host', host, host.name)),
    ...report.missing.map(({ host, reason }) => ({ scope: 'missing', name: host, since, until, note: reason })),
    ...report.periods.map((period) => findingRow(report, 'period', period)),
    ...report.jobs.map((job) => ({
      scope: 'job',
      name: job.name,
      since,
      until,
      time_with_metrics: job.judgedShare,
      within_objective: job.withinShare,
      capped_within_objective: job.cappedWithinShare,
      lifted_within_objective: job.liftedWithinShare,
      note: unknownNote(job),
      unknown_under_cap_seconds: job.unknownSeconds,
      unknown_under_cap_share: job.unknownShare,
    })),
  ];
  return stringify(rows, {
    header: true,
    columns: Object.keys(whole),
    // A spreadsheet would run a name that starts with = or -, but a negative number must stay a number.
    escape_formulas: true,
    cast: { number: (value) => ({ value: String(Number(value.toPrecision(7))), escape_formulas: false }) },
  });
}
