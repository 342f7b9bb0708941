import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import uPlot from 'uplot';
import { compact } from './format.ts';

export interface PlotLine {
  readonly label: string;
  /** The name of a colour in the style sheet. */
  readonly colour: string;
  readonly look?: 'area' | 'dashed' | 'dots';
}

interface PlotProps {
  readonly title: string;
  readonly lines: readonly PlotLine[];
  /** The x values, and then those of each line. */
  readonly data: uPlot.AlignedData;
  readonly height: number;
  /** With it, x is time, and the legend has the values under the pointer or else the newest. */
  readonly format?: (value: number | null | undefined) => string;
}

const paint =
  (name: string, alpha = '') =>
  (): string =>
    getComputedStyle(document.body)
      .getPropertyValue(`--${name}`)
      .trim()
      .replace(/^#(.)(.)(.)$/, '#$1$1$2$2$3$3') + alpha;

function timeLabels(_: uPlot, ticks: number[], __: number, ___: number, stepSeconds: number): string[] {
  return ticks.map((tick) => new Date(tick * 1000).toTimeString().slice(0, stepSeconds < 60 ? 8 : 5));
}

function optionsOf(
  { lines, height, format }: PlotProps,
  width: number,
  point: (index: number | null) => void,
): uPlot.Options {
  const axis = {
    stroke: paint('muted'),
    font: `11px ${getComputedStyle(document.body).fontFamily}`,
    ticks: { show: false },
  };
  const grid = { stroke: paint('line'), width: 1 };
  const amounts = (_: uPlot, ticks: number[]): string[] => ticks.map(compact);
  const range: uPlot.Range.Function = (_, least, most) =>
    format ? [0, most * 1.12 || 1] : uPlot.rangeNum(least, most, 0.1, true);
  return {
    width,
    height,
    padding: [8, 14, 0, 0],
    legend: { show: false },
    cursor: { show: Boolean(format), y: false, drag: { x: false }, sync: { key: format ? 'time' : 'none' } },
    hooks: { setCursor: [({ cursor }) => point(cursor.idx ?? null)] },
    scales: { x: { time: Boolean(format) }, y: { range } },
    axes: [
      { ...axis, size: 26, space: 54, grid: { show: false }, values: format ? timeLabels : amounts },
      { ...axis, size: 42, space: 34, grid, values: amounts },
    ],
    series: [
      {},
      ...lines.map(({ colour, look }) => ({
        stroke: paint(colour),
        width: look === 'dashed' ? 1.5 : 2,
        dash: look === 'dashed' ? [5, 4] : undefined,
        fill: look === 'area' ? paint(colour, '1f') : undefined,
        points: { show: look === 'dots', size: 5, fill: paint(colour) },
      })),
    ],
  };
}

export function Plot(props: PlotProps): JSX.Element {
  const { title, lines, data, height, format } = props;
  const [frame, plot] = [useRef<HTMLDivElement>(null), useRef<uPlot | null>(null)];
  const [pointed, setPointed] = useState<number | null>(null);

  useEffect(() => {
    const element = frame.current;
    if (!element) return;
    const made = (plot.current = new uPlot(optionsOf(props, element.clientWidth, setPointed), data, element));
    const sizes = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height }));
    const [scheme, repaint] = [matchMedia('(prefers-color-scheme: dark)'), (): void => made.redraw()];
    sizes.observe(element);
    scheme.addEventListener('change', repaint);
    return () => {
      scheme.removeEventListener('change', repaint);
      sizes.disconnect();
      made.destroy();
    };
  }, [JSON.stringify(lines)]);
  useEffect(() => plot.current?.setData(data), [data]);

  return (
    <figure>
      <figcaption>
        <b>{title}</b>
        {lines.map(({ label, colour }, index) => (
          <span key={label}>
            <i style={{ background: `var(--${colour})` }} />
            {label} {format && <data>{format(data[index + 1]?.[pointed ?? data[0].length - 1])}</data>}
          </span>
        ))}
      </figcaption>
      <div ref={frame} class="plot" style={{ height: `${height}px` }} role="img" aria-label={`Chart: ${title}`} />
    </figure>
  );
}
