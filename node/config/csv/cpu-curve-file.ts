import type { CpuCurve, CurvePoint } from '../../model/cpu-curve.ts';
import { UserError } from '../../model/errors.ts';
import { round } from '../../model/numbers.ts';
import { type CsvColumn, holdsMostly, isGap, LineError, onlyRows } from './cell.ts';
import { findDecimalMark, isNumber, readNumbers } from './numbers.ts';
import { tooMany } from './rows.ts';
import { withTable } from './table.ts';

const SPEED_NAME = /^[^a-z]*(relative.)?(speed|throughput|performance)(?!.per.watt)/i;
const WATTS_NAME = /^[^a-z]*(package.)?(watts?|power|w)([^a-z]|$)/i;
const EXPECTED = 'A CPU curve has the columns "speed,watts", as `wattmesh sweep` writes them';
/** How far watts may fall while speed rises, as readings near the top of a curve do. */
const NOISE_SHARE = 0.05;
const MOST_ROWS = 100_000;

interface CurveRow extends CurvePoint {
  readonly line: number;
}

function pickColumns(file: string, columns: readonly CsvColumn[]): readonly [CsvColumn, CsvColumn] {
  const numeric = columns.filter((column) => holdsMostly(column, isNumber));
  const pair = numeric.length === 2 ? numeric : [];
  const namedWatts = columns.find(({ name }) => WATTS_NAME.test(name));
  const speed = columns.find(({ name }) => SPEED_NAME.test(name)) ?? pair.find((column) => column !== namedWatts);
  const watts = namedWatts ?? pair.find((column) => column !== speed);
  if (!speed || !watts) throw new UserError(`${file}: cannot tell the speed from the watts`, EXPECTED);
  return [speed, watts];
}

function rising(readings: readonly CurveRow[]): CurveRow[] {
  const kept: CurveRow[] = [];
  for (const reading of readings.toSorted((a, b) => a.speed - b.speed || b.watts - a.watts)) {
    const slower = kept.at(-1);
    if (slower?.speed === reading.speed) continue;
    if (slower && reading.watts < slower.watts * (1 - NOISE_SHARE)) {
      throw new LineError(
        reading.line,
        `${reading.watts} W is less than the ${slower.watts} W of line ${slower.line}, which is slower`,
        'Watts must rise with speed: correct or delete one of the two',
      );
    }
    while ((kept.at(-1)?.watts ?? -1) >= reading.watts) kept.pop();
    kept.push(reading);
  }
  return kept;
}

/**
 * Reads package watts against speed under full load. Speed may be in any unit: the highest becomes 1.
 * Without a row for speed 0, the line through the two slowest rows gives it.
 */
export function readCpuCurve(file: string): CpuCurve {
  const knownName = new RegExp(`${SPEED_NAME.source}|${WATTS_NAME.source}`, 'i');
  return withTable(file, { what: 'CPU curve', knownName, expected: EXPECTED }, ({ columns, separator }) => {
    const picked = pickColumns(file, columns);
    const { lines } = picked[0];
    if (lines.length > MOST_ROWS) throw tooMany(lines[MOST_ROWS] ?? 0, MOST_ROWS, 'rows', EXPECTED);
    const rows = [...lines.keys()].filter((row) => !picked.every(({ texts }) => isGap(texts[row] ?? '')));
    const [speedColumn, wattsColumn] = [onlyRows(picked[0], rows), onlyRows(picked[1], rows)];
    const mark = findDecimalMark([speedColumn, wattsColumn], separator);
    const [speeds, watts] = [readNumbers(speedColumn, mark, 'speed'), readNumbers(wattsColumn, mark, 'power')];
    const readings = speedColumn.lines.map((line, i) => ({ line, speed: speeds[i] ?? NaN, watts: watts[i] ?? NaN }));

    const kept = rising(readings);
    const topSpeed = kept.at(-1)?.speed ?? 1;
    const [first, second, ...rest] = kept.map((point) => ({
      speed: round(point.speed / topSpeed, 9),
      watts: point.watts,
    }));
    if (!first || !second) throw new UserError(`${file}: fewer than two different points`, EXPECTED);
    if (first.speed === 0) return [first, second, ...rest];
    const wattsPerSpeed = (second.watts - first.watts) / (second.speed - first.speed);
    return [{ speed: 0, watts: Math.max(0, first.watts - wattsPerSpeed * first.speed) }, first, second, ...rest];
  });
}
