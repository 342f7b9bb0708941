// What the report says, whether as text or as a page.
import type { Column } from '../../runtime/table.ts';
import type { Factors } from '../../config/report.ts';
import type { EstimateAnswer, FindingAnswer, ReportAnswer } from '../../api/report-answer.ts';
import { unknownNotes } from './job-wording.ts';
import { formatMoment } from './period.ts';
import { formatAmount, formatRange, formatScope, formatSpan, WHOLE_SHARE } from '../../model/amounts.ts';

/** What `wattmesh report --json` prints. */
export interface EnergyReport extends ReportAnswer {
  readonly factors: Factors;
  /** Of the energy saved. Null without an estimate, or without the factor. */
  readonly savedCost: EstimateAnswer | null;
  readonly savedCo2Kg: EstimateAnswer | null;
}

const times = (estimate: EstimateAnswer | undefined, factor: number | undefined): EstimateAnswer | null =>
  estimate && factor !== undefined
    ? { value: estimate.value * factor, low: estimate.low * factor, high: estimate.high * factor }
    : null;

export function worthOf({ saving }: FindingAnswer, factors: Factors): Pick<EnergyReport, 'savedCost' | 'savedCo2Kg'> {
  const { pricePerKwh, co2GramsPerKwh } = factors;
  return {
    savedCost: times(saving?.savedKwh, pricePerKwh),
    savedCo2Kg: times(saving?.savedKwh, co2GramsPerKwh && co2GramsPerKwh / 1000),
  };
}

export function periodOf({ since, until, host, hosts }: EnergyReport): string {
  const who = host ?? `${hosts.length} host${hosts.length === 1 ? '' : 's'}`;
  return `${who}, from ${formatMoment(Date.parse(since))} to ${formatMoment(Date.parse(until))}`;
}

export function headlineOf({ verdict, saving, wattsOrigin, comparedShare }: EnergyReport): string {
  if (!saving) return 'Not enough data to state a saving';
  const { savedKwh, savedPercent } = saving;
  if (verdict !== 'saved')
    return savedKwh.high < 0 ? 'The caps saved no energy' : 'No clear saving: the interval includes zero';
  const percent = savedPercent.value.toFixed(1);
  return `Saved ${formatAmount(savedKwh.value)} kWh, ${percent}% of the ${wattsOrigin ?? ''} CPU package energy${formatScope(comparedShare)}`;
}

export function lackOf({ lacking }: EnergyReport): string | null {
  if (!lacking) return null;
  return (
    lacking.reason + (lacking.waitSeconds === null ? '' : ` Ask again in about ${formatSpan(lacking.waitSeconds)}.`)
  );
}

export interface WordedFigure {
  readonly name: string;
  readonly value: string;
  readonly interval: string;
}

export function figuresOf({
  saving,
  comparedShare,
  usedKwh,
  savedCost,
  savedCo2Kg,
  factors,
}: EnergyReport): WordedFigure[] {
  const figure = (name: string, amount: EstimateAnswer | number | null | undefined, unit: string): WordedFigure[] => {
    if (amount === null || amount === undefined) return [];
    const exact = typeof amount === 'number';
    return [
      {
        name,
        value: `${formatAmount(exact ? amount : amount.value)}${unit}`,
        interval: exact ? '' : formatRange(amount),
      },
    ];
  };
  const without = saving?.baseline === 'allowance' ? 'at the allowances' : 'uncapped';
  return [
    ...figure('Energy saved', saving?.savedKwh, ' kWh'),
    ...figure(comparedShare < WHOLE_SHARE ? 'Share saved, where compared' : 'Share saved', saving?.savedPercent, '%'),
    ...figure('Cost saved', savedCost, ` ${factors.currency ?? ''}`.trimEnd()),
    ...figure('CO2 saved', savedCo2Kg, ' kg'),
    ...figure('Energy used', usedKwh, ' kWh'),
    ...figure('A record, capped', saving?.cappedJoulesPerRecord, ' J'),
    ...figure(`A record, ${without}`, saving?.uncappedJoulesPerRecord, ' J'),
  ];
}

function findingColumns<Row extends FindingAnswer>(title: string, name: (row: Row) => string): Column<Row>[] {
  const amount = (value: number | null | undefined): string => (typeof value === 'number' ? formatAmount(value) : '-');
  return [
    { title, cell: name },
    { title: 'USED KWH', figure: true, cell: (row) => amount(row.usedKwh) },
    { title: 'SAVED KWH', figure: true, cell: (row) => amount(row.saving?.savedKwh.value) },
    { title: 'SAVED %', figure: true, cell: (row) => amount(row.saving?.savedPercent.value) },
    { title: '95% INTERVAL', figure: true, cell: ({ saving }) => (saving ? formatRange(saving.savedPercent) : '-') },
    { title: 'VERDICT', cell: (row) => row.verdict },
  ];
}

export const PERIOD_COLUMNS = findingColumns<EnergyReport['periods'][number]>('FROM (UTC)', ({ since }) =>
  since.slice(0, 10),
);
export const HOST_COLUMNS = findingColumns<EnergyReport['hosts'][number]>('HOST', ({ name }) => name);

export function originNote(origin: EnergyReport['wattsOrigin']): string {
  const scope = 'This is the power of the CPU packages, not power at the wall';
  if (origin === 'modelled') return `${scope}. The watts are modelled, not measured.`;
  return origin === 'estimated'
    ? `${scope}. The watts are estimated from a curve, so they prove nothing.`
    : `${scope}.`;
}

export function notesOf({
  saving,
  windows,
  comparedShare,
  wattsOrigin,
  missing,
  factors,
  jobs,
}: EnergyReport): string[] {
  const { pricePerKwh, currency = '', co2GramsPerKwh } = factors;
  const priced = [
    pricePerKwh === undefined
      ? 'For cost, give --price'
      : `Cost is at your ${`${pricePerKwh} ${currency}`.trim()} a kWh`,
    co2GramsPerKwh === undefined ? 'for CO2, give --co2' : `CO2 is at your ${co2GramsPerKwh} g a kWh`,
  ];
  const method = [
    `Caps were lifted in ${windows.lifted} of ${windows.lifted + windows.capped} windows, chosen at random, and energy was ` +
      `compared at matched load over ${Math.round(comparedShare * 100)}% of the hosts' time. No saving is claimed for the rest.`,
    "The intervals are for 95% confidence. They allow for which windows were lifted, not for the meter's own bias.",
    `${priced.join('; ')}.`,
  ];
  return [
    ...missing.map(({ host, reason }) => `${host} is left out: ${reason}.`),
    ...unknownNotes(jobs),
    originNote(wattsOrigin),
    ...(saving ? method : []),
    ...(saving?.baseline === 'allowance'
      ? ['A budget or a ceiling stayed in force, so the saving is that below its limits.']
      : []),
  ];
}
