// A table of rules in the style of PEGASUS (Lo and others, ISCA 2014), to set beside our control of latency.
// It is given each host's true quantile, which no real source has.
import { wattsAtSpeed } from '../../node/model/cpu-curve.ts';
import { clamp, mean } from '../../node/model/numbers.ts';
import type { ModelledHost } from '../../node/sim/plant/modelled-host.ts';
import type { Moment, Outcome } from '../../node/sim/simulator/scenario.ts';
import { simulate } from '../../node/sim/simulator/simulate.ts';
import { scenarioOf, type Study } from '../../node/sim/study/study.ts';
import { CONTROL } from './conditions.ts';

const MEAN_SECONDS = 30;
const PENALTY_SECONDS = 300;

/** The first rule whose latency, as a share of the objective, is exceeded gives the factor on the cap. */
const RULES = [
  { above: 1.35, factor: Infinity },
  { above: 1, factor: 1.07 },
  { above: 0.85, factor: 1 },
  { above: 0.6, factor: 0.99 },
  { above: -Infinity, factor: 0.97 },
];

function ruleTable(host: ModelledHost, maxLatencySeconds: number): (moment: Moment) => void {
  const [idleWatts, topWatts] = [wattsAtSpeed(host.spec.cpu, 0), wattsAtSpeed(host.spec.cpu, 1)];
  const shares: number[] = [];
  let [capWatts, freeUntilSeconds] = [topWatts, 0];
  return ({ job, seconds }) => {
    const share = (job.requestTimes.get(host)?.quantileSeconds ?? 0) / maxLatencySeconds;
    if (shares.push(share) > MEAN_SECONDS) shares.shift();
    if (mean(shares) > 1) freeUntilSeconds = seconds + PENALTY_SECONDS;
    const factor = seconds < freeUntilSeconds ? Infinity : (RULES.find(({ above }) => share > above)?.factor ?? 1);
    capWatts = clamp(capWatts * factor, idleWatts, topWatts);
    host.capWatts = capWatts < topWatts ? capWatts : Infinity;
  };
}

/** `margin` scales the objective that the table steers to. The run is judged by the true one. */
export function outcomeOfRuleTable(study: Study, margin: number): Outcome {
  const scenario = scenarioOf(study, { ...CONTROL, mode: 'observe' });
  const tables = scenario.job.hosts.map((host) =>
    ruleTable(host, (study.service?.maxLatencySeconds ?? Infinity) * margin),
  );
  return simulate({ ...scenario, eachInterval: (moment) => tables.forEach((table) => table(moment)) });
}
