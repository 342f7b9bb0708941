import type { WattsOrigin } from '../../model/readings.ts';
import { formatTable, printable } from '../../runtime/table.ts';
import type { LimitChange, LimitFiles } from './limit-files.ts';

/** In the order in which they run. */
export const STEP_NAMES = [
  'limits',
  'load',
  'cap',
  'effect',
  'restore',
  'recovery',
  'agent-killed',
  'agent-frozen',
  'compare',
] as const;
export type SelftestStepName = (typeof STEP_NAMES)[number];

export interface StepFinding {
  readonly outcome: 'passed' | 'failed' | 'skipped';
  readonly detail: string;
  /** The files that differed from how they were found. */
  readonly changes?: readonly LimitChange[];
}

export const passed = (detail: string): StepFinding => ({ outcome: 'passed', detail });
export const failed = (detail: string): StepFinding => ({ outcome: 'failed', detail });
export const skipped = (detail: string): StepFinding => ({ outcome: 'skipped', detail });

/** `wattmesh selftest --json`. It is meant to be sent to strangers, so nothing in it may tell which host it is from. */
export interface SelftestResult {
  /** `incomplete`: no step failed, but one was skipped. */
  readonly outcome: 'passed' | 'failed' | 'incomplete';
  readonly version: string;
  readonly kernel: string;
  readonly cpu: string | null;
  readonly sockets: number | null;
  readonly driver: string | null;
  readonly meter: string | null;
  readonly wattsOrigin: WattsOrigin | null;
  readonly steps: readonly (StepFinding & { readonly name: SelftestStepName })[];
  /** As found. */
  readonly limits: LimitFiles;
}

export function outcomeOf(steps: readonly StepFinding[]): SelftestResult['outcome'] {
  if (steps.some(({ outcome }) => outcome === 'failed')) return 'failed';
  return steps.some(({ outcome }) => outcome === 'skipped') ? 'incomplete' : 'passed';
}

export function formatResult(result: SelftestResult): string {
  const { outcome, version, kernel, cpu, sockets, driver, meter, wattsOrigin, steps, limits } = result;
  const host = [
    `wattmesh ${version} selftest: ${outcome}`,
    `Kernel: ${kernel}`,
    `CPU: ${cpu ?? 'unknown'}`,
    `Sockets: ${sockets ?? 'unknown'}`,
    `Driver: ${driver ?? 'none'}`,
    `Meter: ${meter ?? 'none'}${wattsOrigin === null ? '' : `; watts are ${wattsOrigin}`}`,
  ];
  const table = formatTable(
    [
      { title: 'STEP', cell: (step) => step.name },
      { title: 'OUTCOME', cell: (step) => step.outcome },
      { title: 'DETAIL', cell: (step) => step.detail },
    ],
    steps,
  );
  const section = (title: string, lines: readonly string[]): string[] =>
    lines.length === 0 ? [] : [[title, ...lines.map(printable)].join('\n  ')];
  const differences = steps.flatMap(({ name, changes = [] }) =>
    section(
      `Changed at the step ${name}:`,
      changes.map(({ file, found, now }) => `${file}: from ${found ?? 'absent'} to ${now ?? 'absent'}`),
    ),
  );
  const asFound = Object.entries(limits).map(([file, text]) => `${file}: ${text}`);
  return [host.map(printable).join('\n'), table, ...differences, ...section('Limits as found:', asFound)].join('\n\n');
}
