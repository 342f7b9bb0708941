import { clamp, round } from '../../node/model/numbers.ts';
import { meetsObjective } from './cases.ts';
import { mean } from '../../node/model/numbers.ts';
import type { Contender } from './tables.ts';

const [WIDTH, LEFT, RIGHT, TOP, ROW, BAR] = [760, 130, 640, 84, 36, 22];
const [GREEN, GREY, RED, INK, MUTED] = ['#17a673', '#b4bccb', '#c8372d', '#1b2230', '#626c7e'];

const xOf = (share: number): number => round(LEFT + clamp(share, 0, 1.02) * (RIGHT - LEFT), 1);

function text(x: number, y: number, content: string, attributes: string): string {
  return `<text x="${x}" y="${y}" ${attributes}>${content}</text>`;
}

function marker(x: number, y: number, met: boolean): string {
  if (met) return `<circle cx="${x}" cy="${y}" r="3.2" fill="${INK}" stroke="#fff" stroke-width="0.8"/>`;
  return `<path d="M${x} ${y}m-3.5 -3.5l7 7m0 -7l-7 7" stroke="${RED}" stroke-width="1.8"/>`;
}

function row({ name, results }: Contender, index: number): string[] {
  const y = TOP + (index + 0.5) * ROW;
  const share = mean(results.map(({ shareOfIdeal }) => shareOfIdeal ?? 0));
  const [fill, weight] = index === 0 ? [GREEN, 700] : [GREY, 400];
  const met = `${results.filter(meetsObjective).length} of ${results.length}`;
  const font = `text-anchor="end" fill="${INK}" font-weight="${weight}"`;
  return [
    text(LEFT - 12, y + 4, name, font),
    `<rect x="${LEFT}" y="${y - BAR / 2}" width="${round(xOf(share) - LEFT, 1)}" height="${BAR}" rx="2" fill="${fill}"/>`,
    // Staggered, so that cases with one result stay apart.
    ...results.map((result, i) => marker(xOf(result.shareOfIdeal ?? 0), y + ((i % 3) - 1) * 6, meetsObjective(result))),
    text(RIGHT + 46, y + 4, share.toFixed(2), font),
    text(WIDTH - 16, y + 4, met, font),
  ];
}

/** Each contender's mean share of the ideal saving as a bar, with a marker for each case. */
export function drawChart(contenders: readonly Contender[]): string {
  const bottom = TOP + contenders.length * ROW;
  const muted = `fill="${MUTED}" font-size="12"`;
  const grid = [0, 0.25, 0.5, 0.75, 1].flatMap((share) => [
    `<path d="M${xOf(share)} ${TOP}V${bottom}" stroke="#e3e6ec"/>`,
    text(xOf(share), bottom + 18, share === 1 ? '1 (ideal)' : String(share), `text-anchor="middle" ${muted}`),
  ]);
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${bottom + 34}" width="${WIDTH}" font-family="system-ui, sans-serif" font-size="13">`,
    '<rect width="100%" height="100%" rx="8" fill="#fff"/>',
    text(
      16,
      30,
      'Modelled energy saved, as a share of what ideal caps save',
      `fill="${INK}" font-size="17" font-weight="700"`,
    ),
    marker(20, 50, true),
    text(30, 54, 'one trace on one CPU', muted),
    marker(184, 50, false),
    text(194, 54, 'its p99 delay misses the objective', muted),
    text(RIGHT + 46, TOP - 4, 'mean', `text-anchor="end" ${muted}`),
    text(WIDTH - 16, TOP - 4, 'on time', `text-anchor="end" ${muted}`),
    ...grid,
    ...contenders.flatMap(row),
    '</svg>\n',
  ].join('\n');
}
