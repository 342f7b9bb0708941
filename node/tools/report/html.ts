import type { Column } from '../../runtime/table.ts';
import { formatAmount } from '../../model/amounts.ts';
import { JOB_COLUMNS } from './job-wording.ts';
import { escapeHtml, renderPage } from '../../runtime/html-page.ts';
import {
  figuresOf,
  headlineOf,
  HOST_COLUMNS,
  lackOf,
  notesOf,
  PERIOD_COLUMNS,
  periodOf,
  type EnergyReport,
} from './wording.ts';

const CHART = { width: 1000, height: 170, labels: 18, widestBar: 56 };

function table<Row>(heading: string, columns: Column<Row>[], rows: readonly Row[], chart = ''): string {
  const head = columns.map(({ title }) => `<th scope="col">${title}</th>`).join('');
  const body = rows.map((row) => {
    const [name, ...cells] = columns.map(({ cell }) => escapeHtml(cell(row)));
    return `<tr><th scope="row">${name ?? ''}</th><td>${cells.join('</td><td>')}</td></tr>`;
  });
  const whole = `<table><thead><tr>${head}</tr></thead><tbody>${body.join('\n')}</tbody></table>`;
  return `<section class="card"><h2>${heading}</h2>${chart}<div class="scroll" tabindex="0">${whole}</div></section>`;
}

/** The energy saved stands on the energy used, so each bar is as tall as the period would have been without caps. */
function periodChart({ periods }: EnergyReport): string {
  const { width, height, labels, widestBar } = CHART;
  const bars = periods.map(({ since, usedKwh, saving }) => ({
    since,
    used: usedKwh ?? 0,
    saved: Math.max(0, saving?.savedKwh.value ?? 0),
  }));
  const [step, scale] = [width / bars.length, height / (Math.max(...bars.map(({ used, saved }) => used + saved)) || 1)];
  const barWidth = Math.min(widestBar, step * 0.7);
  const shapes = bars.map(({ since, used, saved }, index) => {
    const middle = (index + 0.5) * step;
    const part = (name: string, from: number, size: number, colour: string): string =>
      `<rect x="${middle - barWidth / 2}" y="${height - (from + size) * scale}" width="${barWidth}" height="${size * scale}" ` +
      `fill="var(--${colour})"><title>${formatAmount(size)} kWh ${name}</title></rect>`;
    const label = bars.length <= 16 || index % 2 === 0 ? escapeHtml(since.slice(5, 10)) : '';
    return `${part('used', 0, used, 'load')}${part('saved', used, saved, 'good')}<text x="${middle}" y="${height + labels - 3}">${label}</text>`;
  });
  return `<svg role="img" aria-label="Energy used and saved" viewBox="0 0 ${width} ${height + labels}">${shapes.join('')}</svg>`;
}

export function reportHtml(report: EnergyReport): string {
  const { jobs, hosts, periods } = report;
  const figures = figuresOf(report).map(({ name, value, interval }) => {
    const range = interval === '' ? '' : `<small>95% interval: ${interval}</small>`;
    return `<div class="card"><dt>${name}</dt><dd><b>${escapeHtml(value)}</b>${range}</dd></div>`;
  });
  const notes = notesOf(report).map((note) => `<li>${escapeHtml(note)}</li>`);
  const body = [
    `<p class="kicker">wattmesh report · ${escapeHtml(periodOf(report))}</p>`,
    `<h1>${escapeHtml(headlineOf(report))}</h1>`,
    report.lacking ? `<p>${escapeHtml(lackOf(report) ?? '')}</p>` : '',
    `<dl class="figures">${figures.join('\n')}</dl>`,
    jobs.length > 0 ? table('Time within objective <span>on the worst host of each job</span>', JOB_COLUMNS, jobs) : '',
    periods.length > 1
      ? table('Over time <span>used in blue, saved in green</span>', PERIOD_COLUMNS, periods, periodChart(report))
      : '',
    table('By host', HOST_COLUMNS, hosts),
    `<ul class="notes">${notes.join('\n')}</ul>`,
  ];
  return renderPage('energy report', `<main>\n${body.join('\n')}\n</main>`);
}
