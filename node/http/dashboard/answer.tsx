// The three cards at the top: the watts now, the energy saved, and the jobs.
import type { JSX } from 'preact';
import type { StatusAnswer } from '../../api/answers.ts';
import type { SavingsAnswer } from '../../api/report-answer.ts';
import { formatRange, formatScope, formatSpan } from '../../model/amounts.ts';
import { count, energy, moment, watts } from './format.ts';
import { Jobs } from './objectives.tsx';
import { usePolled } from './polled.ts';
import type { Scope } from './scope.ts';
import { Badge, Bar, Card } from './widgets.tsx';

interface SavingsProps {
  readonly status: StatusAnswer;
  readonly savings: SavingsAnswer | null;
}

const onlyObserves = ({ nodes }: StatusAnswer): boolean =>
  !nodes.some(({ mode, trial }) => mode === 'enforce' || trial);

function basisOf(status: StatusAnswer, { watts: now, basis, lifted, unmatchedHosts }: SavingsAnswer): string {
  if (now === null) return 'No host can measure its power. See wattmesh doctor.';
  if (onlyObserves(status)) return 'Every host only observes, so none has a cap.';
  if (basis === null) return 'The hosts have not yet run uncapped at a load like this one.';
  if (basis === 'uncapped')
    return lifted ? 'Caps are lifted for a moment, to measure the saving.' : 'No host has a cap just now.';
  const unmatched =
    unmatchedHosts > 0 ? ` No saving is counted for ${count(unmatchedHosts, 'host')} at a new load.` : '';
  return `Uncapped is estimated from ${basis === 'verified' ? 'randomly lifted windows' : 'times without a cap'}.${unmatched}`;
}

function Power({ status, savings }: SavingsProps): JSX.Element {
  const { watts: now = null, uncappedWatts: uncapped = null, wattsOrigin, hosts = [] } = savings ?? {};
  const saved = now !== null && uncapped ? Math.max(0, 1 - now / uncapped) : 0;
  const unmetered = now === null ? 0 : status.nodes.length - hosts.length;
  return (
    <Card id="power" title="Power now" tools={wattsOrigin && <Badge tone="plain">{wattsOrigin}</Badge>}>
      <p class="big">
        <b>{watts(now)}</b> {uncapped !== null && <span>against {watts(uncapped)} uncapped</span>}
      </p>
      {uncapped !== null && (
        <Bar
          parts={[
            [1 - saved, 'used'],
            [saved, 'saved'],
          ]}
        />
      )}
      {saved >= 0.005 && (
        <p class="gain">
          {Math.round(saved * 100)}% less, or {watts(saved * (uncapped ?? 0))}
        </p>
      )}
      <p class="note">
        {savings && basisOf(status, savings)}{' '}
        {unmetered > 0 && `This leaves out ${count(unmetered, 'host')} of unknown power.`}
      </p>
    </Card>
  );
}

function lackOf(status: StatusAnswer, { lacking }: SavingsAnswer): string {
  if (onlyObserves(status)) return 'Observing claims no saving. wattmesh trial measures one on a single host.';
  const wait = lacking?.waitSeconds ? ` That takes about ${formatSpan(lacking.waitSeconds)} more.` : '';
  return `${lacking?.reason.replaceAll('`', '') ?? ''}${wait}`;
}

function Energy({ status, savings }: SavingsProps): JSX.Element {
  const { savedKwh, savedPercent, verdict, baseline, wattsOrigin } = savings ?? {};
  const guessKwh = savedKwh || onlyObserves(status) ? null : (savings?.unverifiedSavedKwh ?? null);
  const tone = verdict === 'saved' ? 'good' : 'plain';
  const badge = verdict === 'saved' ? 'verified' : guessKwh === null ? verdict : 'not verified';
  return (
    <Card id="energy" title="Energy saved" tools={badge && <Badge tone={tone}>{badge}</Badge>}>
      <p class="big">
        <b>{energy(savedKwh?.value ?? guessKwh)}</b>{' '}
        {savings && (savedKwh ?? guessKwh) !== null && (
          <span>
            {wattsOrigin}, since {moment(savings.since)}
          </span>
        )}
      </p>
      {savedPercent && (
        <>
          <Bar
            parts={[
              [1 - savedPercent.value / 100, 'used'],
              [savedPercent.value / 100, 'saved'],
            ]}
          />
          <p class={verdict === 'saved' ? 'gain' : undefined}>
            {Math.abs(savedPercent.value).toFixed(1)}% {savedPercent.value < 0 ? 'more' : 'less'} than{' '}
            {baseline === 'allowance' ? 'at the allowances' : 'without caps'}
            {formatScope(savings?.comparedShare ?? 1)}
          </p>
          <p class="note">The 95% interval is {formatRange(savedPercent)}%.</p>
        </>
      )}
      {savings && !savedPercent && (
        <p class="note">
          {guessKwh !== null && 'Estimated from times without a cap. '}
          {lackOf(status, savings)}
        </p>
      )}
      {savings?.missing.length ? <p class="note">{count(savings.missing.length, 'silent host')} left out.</p> : null}
    </Card>
  );
}

export function Answer({ status, show }: { status: StatusAnswer; show: (scope: Scope) => void }): JSX.Element {
  const savings = usePolled<SavingsAnswer>('v1/savings', 1500).answer;
  return (
    <div class="row thirds">
      <Power status={status} savings={savings} />
      <Energy status={status} savings={savings} />
      <Jobs status={status} savings={savings} show={show} />
    </div>
  );
}
