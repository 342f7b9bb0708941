// A plan as a person reads it.
import { formatFigure, formatTable, printable, type Column } from '../../runtime/table.ts';
import type { HostAnswer, PlanAnswer, PowerAnswer, UsageAnswer } from '../../api/plan-answer.ts';

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;
const inWatts = (watts: number): string => formatFigure(watts, 1, ' W');

const USAGE: Column<UsageAnswer>[] = [
  { title: 'CPU', figure: true, cell: ({ cpuPercent }) => formatFigure(cpuPercent, 0, '%') },
  { title: 'MEMORY', figure: true, cell: ({ memoryPercent }) => formatFigure(memoryPercent, 0, '%') },
];

function operatorTable({ operators }: PlanAnswer): string {
  return formatTable<PlanAnswer['operators'][number]>(
    [
      { title: 'OPERATOR', cell: ({ name }) => name },
      { title: 'RECORDS/S', figure: true, cell: ({ rate }) => formatFigure(rate, 1) },
      { title: 'THREADS', figure: true, cell: ({ threads }) => String(threads) },
      ...USAGE,
    ],
    operators,
  );
}

function slotTable({ hosts }: PlanAnswer): string {
  const rows = hosts.flatMap(({ name, slots }) => slots.map((slot, index) => ({ ...slot, name, index })));
  return formatTable<(typeof rows)[number]>(
    [
      { title: 'HOST', cell: ({ name }) => name },
      { title: 'SLOT', figure: true, cell: ({ index }) => String(index + 1) },
      ...USAGE,
      {
        title: 'THREADS',
        cell: ({ threads, overfull }) =>
          threads.map(({ operator, count }) => `${count} x ${operator}`).join(', ') + (overfull ? '  (overfull)' : ''),
      },
    ],
    rows,
  );
}

function hostTable({ hosts }: PlanAnswer): string {
  return formatTable<HostAnswer>(
    [
      { title: 'HOST', cell: ({ name }) => name },
      { title: 'SLOTS', figure: true, cell: ({ slots }) => String(slots.length) },
      { title: 'RECORDS/S', figure: true, cell: ({ throughput }) => formatFigure(throughput, 1) },
      { title: 'WATTS', figure: true, cell: ({ watts }) => formatFigure(watts, 1) },
      { title: 'ORIGIN', cell: ({ wattsOrigin }) => wattsOrigin ?? '-' },
      { title: 'CURVE', cell: ({ curveOrigin }) => curveOrigin ?? '-' },
    ],
    hosts,
  );
}

function advice({ watts, wattsOrigin, spreading, switchOff, switchOffWatts }: PowerAnswer): string[] {
  const steps = spreading.map(
    ({ fromHosts, toHosts, added, pays, savedWatts, staticWatts, movedWatts }) =>
      `Spreading from ${fromHosts} to ${toHosts} hosts ${pays ? 'pays' : 'does not pay'}: adding ${added.join(', ')} ` +
      `saves ${inWatts(savedWatts)} on the others, for ${inWatts(staticWatts)} static and ${inWatts(movedWatts)} ` +
      `of moved work (${wattsOrigin}).`,
  );
  const off = `Could be switched off, to save ${inWatts(switchOffWatts)} (${wattsOrigin}): ${switchOff.join(', ')}.`;
  return [
    `The hosts in use draw ${inWatts(watts)} (${wattsOrigin}).`,
    ...steps,
    ...(switchOff.length > 0 ? [off] : []),
  ];
}

export function formatPlan(plan: PlanAnswer): string {
  const { job, rate, allocation, placement, threads, slots, slotsUsed, hosts, power, notes } = plan;
  const hostsUsed = hosts.filter((host) => host.slots.length > 0).length;
  const closing = [...(power ? advice(power) : []), ...notes].map(printable);
  return [
    `${printable(job ?? 'The job')} at ${rate} records a second, by ${allocation} allocation: ` +
      `${counted(threads, 'thread')}, ${counted(slots, 'slot')}`,
    operatorTable(plan),
    `Placed by ${placement}: ${counted(slotsUsed, 'slot')} on ${counted(hostsUsed, 'host')}`,
    slotTable(plan),
    ...(hosts.some(({ curveOrigin }) => curveOrigin !== null) ? [hostTable(plan)] : []),
    ...(closing.length > 0 ? [closing.join('\n')] : []),
  ].join('\n\n');
}
