// Names and units are those of the kernel's Documentation/ABI/testing/sysfs-class-hwmon and hwmon/ina3221.rst.
import path from 'node:path';
import { sum } from '../model/numbers.ts';
import { type Discovery, NOTHING } from './driver.ts';
import { EnergyCounter, meterOf } from './energy-counter.ts';
import type { Sysfs } from './ports.ts';
import { readNumber, readText } from './sysfs.ts';

export interface Chip {
  readonly name: string;
  readonly dir: string;
}

interface Sensor {
  readonly chip: string;
  readonly label: string;
  readonly watts: (nowMs: number) => number | null;
}

/** The ACPI meter says "unknown" with 4.29 MW. */
const IMPLAUSIBLE_WATTS = 100_000;
/** The whole board's supply on Jetsons. `VIN_SYS_5V0`, despite its name, feeds only I/O. */
const INPUT_RAIL = /^(POM_5V_IN|VDD_IN|VIN)$/;

/** The folders' numbers change between boots; only the names hold. */
export function findChips(files: Sysfs, sysRoot: string): Chip[] {
  const root = path.join(sysRoot, 'class/hwmon');
  return files.list(root).flatMap((entry) => {
    const dir = path.join(root, entry);
    const name = readText(files, `${dir}/name`) ?? readText(files, `${dir}/device/name`);
    if (name === null) return [];
    // Older drivers, the ACPI meter's among them, keep their files with the device.
    const own = files.list(dir).some((file) => /^(power|energy|curr)\d+_/.test(file));
    return [{ name, dir: own ? dir : `${dir}/device` }];
  });
}

/** Reads the product of the files, which is microwatts. */
export function gauge(files: Sysfs, ...factors: string[]): () => number | null {
  return () => {
    const watts = factors.reduce((product, file) => product * (readNumber(files, file) ?? NaN), 1) / 1e6;
    return watts >= 0 && watts < IMPLAUSIBLE_WATTS ? watts : null;
  };
}

function sensorsOf(files: Sysfs, { name, dir }: Chip): Sensor[] {
  const entries = files.list(dir);
  return entries.flatMap((entry): Sensor[] => {
    const [, kind, number = '', measure] = /^(power|energy|curr)(\d+)_(input|average)$/.exec(entry) ?? [];
    const file = `${dir}/${entry}`;
    const sensor = (stem: string, watts: Sensor['watts']): Sensor[] => {
      return [{ chip: name, label: readText(files, `${dir}/${stem}_label`) ?? stem, watts }];
    };
    if (kind === 'energy') {
      const counter = new EnergyCounter(files, file, null);
      return sensor(`energy${number}`, (nowMs) => counter.watts(nowMs));
    }
    if (kind === 'power' && (measure === 'average' || !entries.includes(`power${number}_average`))) {
      return sensor(`power${number}`, gauge(files, file));
    }
    // The INA3221 has no power files. Its fourth current is a sum, and its fourth voltage a shunt's.
    if (kind !== 'curr' || name !== 'ina3221' || Number(number) > 3 || readNumber(files, file) === null) return [];
    return sensor(`in${number}`, gauge(files, file, `${dir}/in${number}_input`));
  });
}

/** Rails overlap, so they are never all added up. */
function likeliest(sensors: readonly Sensor[]): Sensor[] {
  const ina = sensors.filter(({ chip }) => /^ina\d+$/.test(chip));
  const choices = [
    ina.filter(({ label }) => INPUT_RAIL.test(label)).slice(0, 1),
    ina.filter(({ label }) => label.includes('CPU')),
    sensors.filter(({ chip, watts }) => chip === 'power_meter' && watts(0) !== null).slice(0, 1),
    ina.length === 1 ? ina : [],
  ];
  return choices.find((choice) => choice.length > 0) ?? [];
}

const fullName = ({ chip, label }: Sensor): string => `${chip}/${label}`;

export function findHwmon(files: Sysfs, sysRoot: string, wanted: readonly string[] | undefined): Discovery {
  const sensors = findChips(files, sysRoot).flatMap((chip) => sensorsOf(files, chip));
  const isNamed = (sensor: Sensor, name: string): boolean => name === sensor.label || name === fullName(sensor);
  const missing = wanted?.find((name) => !sensors.some((sensor) => isNamed(sensor, name)));
  const chosen = wanted ? sensors.filter((sensor) => wanted.some((name) => isNamed(sensor, name))) : likeliest(sensors);
  if (missing === undefined && chosen.length > 0) {
    const parts = chosen.map(({ watts }) => watts);
    const rails = meterOf(`hwmon ${chosen.map(fullName).join(' + ')}`, parts);
    const read = (nowMs: number): number[] | null => {
      const watts = sum(rails.read(nowMs) ?? []);
      return watts > 0 ? [watts] : null;
    };
    return { ...NOTHING, meter: { name: rails.name, read } };
  }
  if (missing === undefined && sensors.length === 0) return NOTHING;
  const cause =
    missing === undefined
      ? 'No hwmon sensor is known to measure the CPU or the whole host'
      : `There is no hwmon sensor called ${JSON.stringify(missing)}`;
  const remedy = `Set power.sensors to some of this host's: ${sensors.map(fullName).join(', ') || 'it has none'}`;
  return { ...NOTHING, problems: [{ cause, remedy }] };
}
