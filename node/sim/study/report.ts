import fs from 'node:fs';
import { createRequire } from 'node:module';
import { escapeHtml, renderPage } from '../../runtime/html-page.ts';
import type { Timeline } from './recorder.ts';
import { REPORT_SCRIPT } from './report-script.ts';
import { describeBaseline, type StrategyResult, type StudyObjective, resultColumns } from './result.ts';

export interface StudyReport extends StudyObjective {
  readonly title: string;
  /** What was simulated, a sentence each. */
  readonly setup: readonly string[];
  readonly runs: readonly { readonly result: StrategyResult; readonly timeline: Timeline }[];
}

const CHARTS = [
  ['load', 'Load', "the trace's rate, with noise"],
  ['caps', 'Caps', 'watts a host; a gap is a time without a cap'],
  ['power', 'Power', 'modelled watts, all CPU packages together'],
  ['delay', 'Delay', 'the longest backlog, in seconds of input'],
] as const;

function uPlotFile(name: string): string {
  return fs.readFileSync(createRequire(import.meta.url).resolve(`uplot/dist/${name}`), 'utf8');
}

function resultsTable({ runs, ...objective }: StudyReport): string {
  const columns = resultColumns(objective);
  const rows = runs.map(({ result }, index) => {
    const choice = `<input type="radio" name="run" value="${index}"${index === 0 ? ' checked' : ''}>`;
    const [name = '', ...figures] = columns.map(({ cell }) => escapeHtml(cell(result)));
    const cells = figures.map((text) => `<td${/^(met|missed)$/.test(text) ? ` class="${text}"` : ''}>${text}</td>`);
    return `<tr><th scope="row"><label>${runs.length > 1 ? choice : ''}${name}</label></th>${cells.join('')}</tr>`;
  });
  const head = columns.map(({ title }) => `<th scope="col">${title}</th>`).join('');
  return `<div class="card scroll"><table><thead><tr>${head}</tr></thead><tbody>${rows.join('')}</tbody></table></div>`;
}

export function renderReport(report: StudyReport): string {
  const { title, setup, runs, maxDelaySeconds } = report;
  const first = runs[0]?.result;
  const headline = first ? `${first.strategy} saves ${first.savedPercent.toFixed(1)}% of the modelled energy` : '';
  const charts = CHARTS.map(
    ([id, name, unit]) => `<section class="card"><h2>${name} <span>${unit}</span></h2><div id="${id}"></div></section>`,
  );
  const data = JSON.stringify({ maxDelaySeconds, runs }).replaceAll('<', '\\u003c');
  const body = `<main>
<p class="kicker">wattmesh simulate · ${escapeHtml(title)}</p>
<h1>${headline}</h1>
<p>${escapeHtml([...setup, first ? describeBaseline(first) : ''].join(' '))}</p>
${resultsTable(report)}
<p class="hint">${runs.length > 1 ? 'Choose a strategy to draw it. ' : ''}Drag to zoom; double-click to go back.</p>
${charts.join('\n')}
<p class="hint">Every watt on this page comes from a model of the hosts, not from a meter.</p>
</main>
<script type="application/json" id="data">${data}</script>
<script>${uPlotFile('uPlot.iife.min.js')}</script>
<script>${REPORT_SCRIPT}</script>`;
  return renderPage(title, body, uPlotFile('uPlot.min.css'));
}
