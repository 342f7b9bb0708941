import { formatTable, printable, type Column } from '../../runtime/table.ts';
import type { TrialAnswer } from '../../api/report-answer.ts';
import { formatAmount, formatRange, formatSpan } from '../../model/amounts.ts';
import { JOB_COLUMNS, unknownNotes } from './job-wording.ts';
import {
  figuresOf,
  headlineOf,
  HOST_COLUMNS,
  lackOf,
  notesOf,
  originNote,
  PERIOD_COLUMNS,
  periodOf,
  type WordedFigure,
  type EnergyReport,
} from './wording.ts';

const FIGURE_COLUMNS: Column<WordedFigure>[] = [
  { title: '', cell: ({ name }) => name },
  { title: 'VALUE', cell: ({ value }) => value },
  { title: '95% INTERVAL', cell: ({ interval }) => interval },
];

const table = <Row>(columns: Column<Row>[], rows: readonly Row[], least = 1): string =>
  rows.length >= least ? formatTable(columns, rows) : '';

const paragraphs = (parts: readonly string[]): string => parts.filter((part) => part !== '').join('\n\n');

export function reportText(report: EnergyReport): string {
  return paragraphs([
    printable(`${periodOf(report)}.`),
    `${headlineOf(report)}. ${lackOf(report) ?? ''}`.trimEnd(),
    table(FIGURE_COLUMNS.slice(0, report.saving ? 3 : 2), figuresOf(report)),
    table(JOB_COLUMNS, report.jobs),
    table(HOST_COLUMNS, report.hosts, 2),
    table(PERIOD_COLUMNS, report.periods, 2),
    notesOf(report).map(printable).join('\n'),
  ]);
}

function trialFinding({ verdict, lacking, saving, wattsOrigin }: TrialAnswer): string {
  if (!saving) return `Not enough data to state a saving. ${lacking ?? ''}`;
  const { cappedWatts, savedWatts, savedPercent } = saving;
  const drew = `Under its caps it drew ${formatAmount(cappedWatts)} W (${wattsOrigin ?? ''}), against ${formatAmount(cappedWatts + savedWatts.value)} W uncapped at the same load.`;
  const interval = `95% interval: ${formatRange(savedPercent)}%`;
  return verdict === 'saved'
    ? `${drew}\nIt saved ${formatAmount(savedWatts.value)} W, or ${formatAmount(savedPercent.value)}% (${interval}).`
    : `${drew}\nThat is no clear saving (${interval}).`;
}

export function trialText(trial: TrialAnswer): string {
  const { host, state, reason, elapsedSeconds, durationSeconds, restored, worstDelaySeconds } = trial;
  const ran = `ran for ${formatSpan(elapsedSeconds)}${reason === null ? '' : ` and ended early: ${reason}`}`;
  const limits = restored ? 'Its original limits are back' : 'It still has a cap; `wattmesh explain` says why';
  const course =
    state === 'running' ? `has ${formatSpan(durationSeconds - elapsedSeconds)} to go` : `${ran}. ${limits}`;
  return paragraphs([
    printable(`The trial on ${host} ${course}.`),
    state === 'running' && !trial.saving ? '' : trialFinding(trial),
    table(JOB_COLUMNS, trial.jobs),
    unknownNotes(trial.jobs).map(printable).join('\n'),
    worstDelaySeconds === null ? '' : `The longest delay that showed was ${worstDelaySeconds.toFixed(2)} s.`,
    `${originNote(trial.wattsOrigin)} It holds for the load during the trial.`,
  ]);
}
