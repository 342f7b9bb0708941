// From a graph, a rate and hosts to the answer.
import { allocate, type Allocation } from '../../control/placement/allocation.ts';
import { totalUsage, type Operator, type Usage } from '../../model/graph.ts';
import {
  placeLeastPower,
  recordsPerCpuPercent,
  spreading,
  wattsOf,
  type LeastPower,
} from '../../control/placement/least-power.ts';
import { placeResourceAware, type Weights } from '../../control/placement/resource-aware.ts';
import { placeRoundRobin } from '../../control/placement/round-robin.ts';
import type { FilledHost, SlotHost, SlotPlacement, Slot } from '../../control/placement/slots.ts';
import { UserError } from '../../model/errors.ts';
import { round, sum } from '../../model/numbers.ts';
import type { WattsOrigin } from '../../model/readings.ts';
import type {
  AllocationMethod,
  HostAnswer,
  PlacementMethod,
  PlanAnswer,
  PowerAnswer,
  SlotAnswer,
} from '../../api/plan-answer.ts';

export interface PlanRequest {
  readonly job: string | null;
  readonly operators: readonly Operator[];
  readonly rate: number;
  readonly curvesCount: 'job' | 'operators';
  readonly utilisation: number;
  readonly allocation: AllocationMethod;
  readonly placement: PlacementMethod;
  readonly weights: Weights;
  /** With none, the plan takes as many as it needs, of `slotsPerHost` each. */
  readonly hosts: readonly SlotHost[];
  readonly slotsPerHost: number;
  /** Hosts that other jobs need. */
  readonly keepOn: ReadonlySet<string>;
}

const tidy = (value: number): number => round(value, 3);
const tidyUsage = ({ cpuPercent, memoryPercent }: Usage): Usage => ({
  cpuPercent: tidy(cpuPercent),
  memoryPercent: memoryPercent === null ? null : tidy(memoryPercent),
});
const isUsed = ({ slots }: { slots: readonly unknown[] }): boolean => slots.length > 0;

/** Watts read off a curve are a forecast, even if the curve was measured. */
const forecastOrigin = (origins: readonly (WattsOrigin | undefined)[]): WattsOrigin =>
  origins.includes('modelled') ? 'modelled' : 'estimated';

/** What the hosts' throughputs add up to. */
function throughputOf({ curvesCount, rate }: PlanRequest, { operators }: Allocation): number {
  return curvesCount === 'job' ? rate : sum(operators.map((operator) => operator.rate));
}

function place(request: PlanRequest, allocation: Allocation): SlotPlacement | LeastPower {
  const { hosts, slotsPerHost, placement } = request;
  if (placement === 'least-power') return placeLeastPower(allocation, hosts, throughputOf(request, allocation));
  const on = (some: readonly SlotHost[]): SlotPlacement =>
    placement === 'round-robin'
      ? placeRoundRobin(allocation, some)
      : placeResourceAware(allocation, some, request.weights);
  if (hosts.length > 0) return on(hosts);

  const hostsFor = (slots: number): SlotHost[] =>
    Array.from({ length: Math.ceil(slots / slotsPerHost) }, (_, index) => ({
      name: `host-${index + 1}`,
      slots: slotsPerHost,
      rack: null,
      power: null,
    }));
  const tight = on(hostsFor(allocation.slots));
  if (tight.kind === 'placed') return tight;
  const roomy = on(hostsFor(allocation.threads));
  return roomy.kind === 'placed' ? { ...roomy, hosts: roomy.hosts.filter(isUsed) } : roomy;
}

function slotAnswer({ bundles, isOverfull }: Slot): SlotAnswer {
  const counts = new Map<string, number>();
  for (const { operator, threads } of bundles) counts.set(operator, (counts.get(operator) ?? 0) + threads);
  const threads = [...counts].map(([operator, count]) => ({ operator, count }));
  return { threads, ...tidyUsage(totalUsage(bundles)), overfull: isOverfull };
}

function hostAnswer(filled: FilledHost, perPercent: number): HostAnswer {
  const { name, power } = filled.host;
  const watts = wattsOf(filled, perPercent);
  return {
    name,
    slots: filled.slots.map(slotAnswer),
    throughput: tidy(filled.cpuPercent * perPercent),
    watts: watts === null ? null : tidy(watts),
    wattsOrigin: watts === null ? null : forecastOrigin([power?.origin]),
    curveOrigin: power?.origin ?? null,
  };
}

function choicesOf({ options, best }: LeastPower, perPercent: number): Pick<PowerAnswer, 'options' | 'spreading'> {
  const chosen = options.indexOf(best);
  const steps = [chosen - 1, chosen].flatMap((index) => {
    const [from, to] = [options[index], options[index + 1]];
    return from && to ? spreading(from, to, perPercent) : [];
  });
  return {
    options: options.map(({ hosts, watts }) => ({ hosts: hosts.map(({ host }) => host.name), watts: tidy(watts) })),
    spreading: steps.map((step) => ({
      ...step,
      savedWatts: tidy(step.savedWatts),
      staticWatts: tidy(step.staticWatts),
      movedWatts: tidy(step.movedWatts),
    })),
  };
}

function powerOf(hosts: readonly FilledHost[], perPercent: number, keepOn: ReadonlySet<string>): PowerAnswer | null {
  const watts = hosts.filter(isUsed).map((host) => wattsOf(host, perPercent));
  if (!watts.every((each) => each !== null)) return null;
  const spare = hosts.filter((each) => !isUsed(each) && each.host.power && !keepOn.has(each.host.name));
  return {
    watts: tidy(sum(watts)),
    wattsOrigin: forecastOrigin(hosts.map(({ host }) => host.power?.origin)),
    switchOff: spare.map(({ host }) => host.name),
    switchOffWatts: tidy(sum(spare.map(({ host }) => host.power?.staticWatts ?? 0))),
    options: [],
    spreading: [],
  };
}

function notesOn(hosts: readonly HostAnswer[], { keepOn, placement }: PlanRequest): string[] {
  const about = (text: string, applies: (host: HostAnswer) => boolean): string[] => {
    const names = hosts.filter(applies).map(({ name }) => name);
    return names.length === 0 ? [] : [`${text}: ${names.join(', ')}.`];
  };
  const withoutCurve = placement === 'least-power' ? 'Left out for want of a curve' : 'No curve, so no watts';
  const anyCurve = hosts.some(({ curveOrigin }) => curveOrigin !== null);
  return [
    ...about('Round robin overfills slots on', ({ slots }) => slots.some(({ overfull }) => overfull)),
    ...about(withoutCurve, ({ curveOrigin }) => anyCurve && curveOrigin === null),
    ...about('Loaded past the end of the curve', ({ curveOrigin, watts }) => curveOrigin !== null && watts === null),
    ...about('Unused, but known to run other jobs', (host) => !isUsed(host) && keepOn.has(host.name)),
  ];
}

export function makePlan(request: PlanRequest): PlanAnswer {
  const allocated = allocate(request.operators, request.rate, request.allocation, request.utilisation);
  if (allocated.kind === 'refused') throw new UserError(allocated.reason, allocated.remedy);
  const { allocation } = allocated;
  const placed = place(request, allocation);
  if (placed.kind === 'refused') throw new UserError(placed.reason, placed.remedy);

  const perPercent = recordsPerCpuPercent(allocation, throughputOf(request, allocation));
  const hosts = placed.hosts.map((host) => hostAnswer(host, perPercent));
  const power = powerOf(placed.hosts, perPercent, request.keepOn);
  return {
    job: request.job,
    rate: request.rate,
    allocation: request.allocation,
    placement: request.placement,
    operators: allocation.operators.map((each) => ({
      name: each.operator.name,
      rate: tidy(each.rate),
      threads: each.threads,
      ...tidyUsage(each),
    })),
    threads: allocation.threads,
    ...tidyUsage(allocation),
    slots: allocation.slots,
    slotsUsed: sum(hosts.map(({ slots }) => slots.length)),
    hosts,
    power: power && 'options' in placed ? { ...power, ...choicesOf(placed, perPercent) } : power,
    notes: notesOn(hosts, request),
  };
}
