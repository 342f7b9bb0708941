import { type Column, formatFigure, formatTable } from '../../runtime/table.ts';
import { round } from '../../model/numbers.ts';
import type { WattsOrigin } from '../../model/readings.ts';
import type { SweepStep } from './sweep.ts';

/** One row of `wattmesh sweep --json`. */
export interface SweepPoint extends SweepStep {
  /** Throughput over its uncapped value. */
  readonly speed: number;
  readonly throughputPerWatt: number;
}

export function pointsOf(steps: readonly SweepStep[]): SweepPoint[] {
  return steps.map(({ capWatts, watts, throughput }) => ({
    capWatts,
    watts: round(watts, 2),
    throughput: Number(throughput.toPrecision(6)),
    speed: round(throughput / (steps[0]?.throughput ?? throughput), 4),
    throughputPerWatt: Number((throughput / watts).toPrecision(5)),
  }));
}

export function mostEfficient(points: readonly SweepPoint[]): SweepPoint | null {
  return points.toSorted((a, b) => b.throughputPerWatt - a.throughputPerWatt)[0] ?? null;
}

/** A step that was no slower than one with more watts makes that one pointless, and would make the curve fall. */
export function curveCsv(points: readonly SweepPoint[], origin: WattsOrigin): string {
  const beaten = (point: SweepPoint): boolean =>
    points.some((other) => other.speed > point.speed && other.watts <= point.watts);
  const kept = points.filter((point) => !beaten(point)).sort((a, b) => a.speed - b.speed);
  const note = origin === 'measured' ? [] : [`# The watts are ${origin}.`];
  return [...note, 'speed,watts', ...kept.map(({ speed, watts }) => `${speed},${watts}`), ''].join('\n');
}

export function formatPoints(points: readonly SweepPoint[], origin: WattsOrigin): string {
  const [uncapped, best] = [points[0], mostEfficient(points)];
  if (!uncapped || !best) return 'Nothing was measured.';
  const gain = (point: SweepPoint): number => point.throughputPerWatt / uncapped.throughputPerWatt;
  const columns: Column<SweepPoint>[] = [
    { title: 'CAP', figure: true, cell: ({ capWatts }) => capWatts?.toFixed(1) ?? 'none' },
    { title: `WATTS (${origin})`, figure: true, cell: ({ watts }) => formatFigure(watts, 1) },
    { title: 'THROUGHPUT', figure: true, cell: ({ throughput }) => formatFigure(throughput, 1) },
    { title: 'SPEED', figure: true, cell: ({ speed }) => formatFigure(speed, 3) },
    { title: 'PER WATT', figure: true, cell: ({ throughputPerWatt }) => formatFigure(throughputPerWatt, 2) },
    {
      title: '',
      cell: (point) => '█'.repeat(Math.round((gain(point) / gain(best)) * 20)) + (point === best ? ' best' : ''),
    },
  ];
  const percent = (share: number): string => formatFigure(share * 100, 0, '%');
  const verdict =
    best.capWatts === null
      ? 'No cap gave more work per watt than none.'
      : `The best cap is ${best.capWatts.toFixed(1)} W: ${percent(gain(best) - 1)} more work per watt, at ` +
        `${percent(best.speed)} of the throughput and ${percent(best.watts / uncapped.watts)} of the power.`;
  return `${formatTable(columns, points)}\n\n${verdict}`;
}
