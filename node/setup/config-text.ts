import { stringify } from 'yaml';
import { packageFile } from '../runtime/package-file.ts';
import { joinList, type Answers } from './answers.ts';

/** Three voters survive the loss of one, and the rest can join later. */
const MOST_FOUNDERS = 3;

const yaml = (value: unknown): string =>
  stringify(value, {
    collectionStyle: 'flow',
    flowCollectionPadding: false,
    lineWidth: 0,
    blockQuote: false,
  }).trimEnd();

function jobsText({ flink, exporter, processed, backlog, job, maxDelay = '2s' }: Answers): string {
  if ((flink ?? exporter) === undefined)
    return '# With no job the agent only measures. docs/engines.md has the sources.\njobs: []';
  const source =
    flink === undefined ? { type: 'exporter', url: exporter, processed, backlog } : { type: 'flink', url: flink };
  const jobs = [{ name: job ?? (flink === undefined ? 'job' : '*'), slo: { maxDelay }, source }];
  return `# maxDelay is how long the backlog may get, in seconds of input.\n${stringify({ jobs }, { lineWidth: 0 }).trimEnd()}`;
}

export function configText(answers: Answers): string {
  const join = joinList(answers.join);
  const name =
    answers.name === undefined
      ? '# The name is the host name, so all hosts can share this file.'
      : `name: ${yaml(answers.name)}`;
  return `# yaml-language-server: $schema=${packageFile('config/wattmesh.schema.json')}
${name}
dataDir: ${yaml(answers.dataDir)}

mesh:
  listen: ${yaml(answers.listen)}
  # The first \`expect\` of these found the cluster, once all of them run. Any other host just joins.
  join: ${yaml(join)}
  expect: ${Math.min(MOST_FOUNDERS, join.length) || 1}
  secretFile: secret

http:
  # Anyone who can reach this address can see the dashboard. Changes need the token.
  listen: ${yaml(answers.httpListen)}
  tokenFile: token

control:
  # Nothing is capped until this is \`enforce\`. Try \`wattmesh trial\` first.
  mode: observe

verification:
  # While enforcing, caps are lifted for this share of the time, so that \`wattmesh report\` can prove the saving.
  share: 0.05

${jobsText(answers)}
`;
}
