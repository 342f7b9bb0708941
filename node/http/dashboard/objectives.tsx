// The card that says which jobs meet their objectives.
import type { JSX } from 'preact';
import type { JobAnswer, StatusAnswer } from '../../api/answers.ts';
import type { SavingsAnswer } from '../../api/report-answer.ts';
import { formatSpan } from '../../model/amounts.ts';
import { moment, seconds } from './format.ts';
import { scopeOf, type Scope } from './scope.ts';
import { Badge, Card } from './widgets.tsx';

interface JobsProps {
  readonly status: StatusAnswer;
  readonly savings: SavingsAnswer | null;
  readonly show: (scope: Scope) => void;
}

function unknownNote({ since, unknownJobs }: SavingsAnswer): string {
  const times = unknownJobs.map(({ name, unknownSeconds }) => `${name} for ${formatSpan(Math.ceil(unknownSeconds))}`);
  return `Unknown under a cap since ${moment(since)}: ${times.join(', ')}. Reports count that time as not met.`;
}

function Job({ job, show }: { job: JobAnswer; show: (scope: Scope) => void }): JSX.Element {
  const { name, meetsObjective: meets, delaySeconds, maxDelaySeconds, intent } = job;
  const figures = [
    delaySeconds !== null && `delay ${seconds(delaySeconds)} of ${intent.maxDelaySeconds ?? maxDelaySeconds} s`,
    intent.maxLatencySeconds !== null && `latency ${seconds(job.latencySeconds)} of ${intent.maxLatencySeconds} s`,
    intent.minJuice !== null && `juice ${job.juice?.toFixed(2) ?? '–'} of ${intent.minJuice}`,
  ].filter(Boolean);
  return (
    <li>
      <button type="button" class="link" onClick={() => show(scopeOf('job', name))}>
        {name}
      </button>
      <span class="note">{figures.join(', ')}</span>
      <Badge tone={meets === null ? 'plain' : meets ? 'good' : 'bad'}>
        {meets === null ? 'unknown' : meets ? 'met' : 'missed'}
      </Badge>
    </li>
  );
}

export function Jobs({ status: { jobs }, savings, show }: JobsProps): JSX.Element {
  const rank = ({ meetsObjective }: JobAnswer): number => [false, null, true].indexOf(meetsObjective);
  const met = jobs.filter(({ meetsObjective }) => meetsObjective).length;
  const unknown = jobs.filter(({ meetsObjective }) => meetsObjective === null).length;
  return (
    <Card id="jobs" title="Objectives">
      <p class="big">
        <b class={jobs.some(({ meetsObjective }) => meetsObjective === false) ? 'missed' : undefined}>
          {jobs.length === 0 ? '–' : unknown === jobs.length ? 'Unknown' : `${met} of ${jobs.length}`}
        </b>{' '}
        {unknown < jobs.length && (
          <span>
            {jobs.length === 1 ? 'job' : 'jobs'} within objective{unknown > 0 && `, ${unknown} unknown`}
          </span>
        )}
      </p>
      {jobs.length === 0 && (
        <p class="note">
          No job is configured. Hosts without <code>protect</code> only measure.
        </p>
      )}
      <ul class="jobs">
        {jobs
          .toSorted((a, b) => rank(a) - rank(b))
          .map((job) => (
            <Job key={job.name} job={job} show={show} />
          ))}
      </ul>
      {savings && savings.unknownJobs.length > 0 && <p class="note">{unknownNote(savings)}</p>}
    </Card>
  );
}
