/** Runs in the reader's browser. */
export const REPORT_SCRIPT = `
const { maxDelaySeconds, runs } = JSON.parse(document.getElementById('data').textContent);
const HOST_COLOURS = ['#2f6fde', '#e08a00', '#a455d6', '#12a3a3', '#d6558b', '#7d9a14', '#8a6d4b', '#7b8496'];
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue('--' + name).trim();
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 }).format;
let charts = [];
let shown = 0;

function clock(seconds, withSeconds) {
  const two = (value) => String(Math.floor(value)).padStart(2, '0');
  const days = seconds > 86400 ? Math.floor(seconds / 86400) : 0;
  const time = two(seconds / 3600 - days * 24) + ':' + two((seconds / 60) % 60);
  return (days ? days + 'd ' : '') + time + (withSeconds ? ':' + two(seconds % 60) : '');
}

function zoomAll(source, key) {
  const { min, max } = source.scales.x;
  if (key !== 'x') return;
  for (const other of charts) {
    if (other.scales.x.min !== min || other.scales.x.max !== max) other.setScale('x', { min, max });
  }
}

function chart(id, unit, seconds, lines, options) {
  const element = document.getElementById(id);
  const grid = { stroke: colour('line'), width: 1 };
  const axis = { stroke: colour('muted'), grid, ticks: { show: false } };
  const value = (_, figure) => (figure === null ? '–' : figure.toLocaleString('en') + unit);
  const incrs = [1, 5, 15, 30, 60, 300, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400, 172800, 604800, 2592000];
  const settings = {
    width: element.clientWidth,
    height: 190,
    padding: [10, 24, 0, 0],
    cursor: { sync: { key: 'run' } },
    hooks: { setScale: [zoomAll] },
    scales: { x: { time: false }, y: { range: (_, least, most) => [0, most * 1.05 || 1] } },
    axes: [
      { ...axis, incrs, space: 70, size: 30, values: (u, at, i, space, step) => at.map((s) => clock(s, step < 60)) },
      { ...axis, size: 56, values: (_, at) => at.map((figure) => compact(figure) + unit) },
    ],
    series: [
      { label: 'time', value: (_, at) => (at === null ? '–' : clock(at, true)) },
      ...lines.map(({ data, ...line }) => ({ width: 1.25, value, points: { show: false }, ...line })),
    ],
    ...options,
  };
  return new uPlot(settings, [seconds, ...lines.map(({ data }) => data)], element);
}

function draw() {
  const zoom = charts[0] && { min: charts[0].scales.x.min, max: charts[0].scales.x.max };
  for (const old of charts.splice(0)) old.destroy();
  const { result, timeline } = runs[shown];
  const { seconds } = timeline;
  const [load, good, bad, muted] = ['load', 'good', 'bad', 'muted'].map(colour);
  const caps = timeline.capWatts.map((data, i) => ({ label: 'host-' + (i + 1), data, stroke: HOST_COLOURS[i] }));
  const power = [
    { label: 'uncapped', data: timeline.uncappedWatts, stroke: muted },
    { label: result.strategy, data: timeline.watts, stroke: good },
    { label: 'ideal', data: timeline.idealWatts, stroke: colour('text'), width: 0.6 },
  ];
  const delay = [
    { label: result.strategy, data: timeline.worstDelaySeconds, stroke: bad, fill: bad + '22' },
    { label: 'objective', data: seconds.map(() => maxDelaySeconds), stroke: muted, dash: [6, 4] },
  ];
  const fitted = { x: { time: false } };
  charts = [
    chart('load', '', seconds, [{ label: 'rate', data: timeline.load, stroke: load, fill: load + '22' }]),
    chart('caps', ' W', seconds, caps, { scales: fitted }),
    chart('power', ' W', seconds, power, { bands: [{ series: [1, 2], fill: good + '2a' }] }),
    chart('delay', ' s', seconds, delay),
  ];
  if (zoom) for (const each of charts) each.setScale('x', zoom);
}

addEventListener('change', ({ target }) => {
  shown = Number(target.value);
  draw();
});
addEventListener('resize', draw);
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', draw);
draw();
`;
