// Bugs that the simulation must catch. Each is planted in a bundle, so the product has no switch for it.
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';

const bug = (name, file, sound, broken) => ({ name, file: path.resolve('node', file), sound, broken });

export const PLANTED_BUGS = [
  bug('a voter votes twice in a term', 'consensus/core/raft.ts', '(this.vote ?? from) === from && ', ''),
  bug(
    'a vote is forgotten at a restart',
    'consensus/core/participant.ts',
    'term, vote, commit:',
    'term, vote: null, commit:',
  ),
  bug(
    'a stale log can win an election',
    'consensus/core/raft-log.ts',
    'lastTerm - this.lastTerm || lastIndex - this.lastIndex',
    '0',
  ),
  bug('the longest log wins, whatever its term', 'consensus/core/raft-log.ts', 'lastTerm - this.lastTerm || ', ''),
  bug(
    'half of the voters are a quorum',
    'consensus/core/members.ts',
    '.length > voters.length / 2',
    '.length >= voters.length / 2',
  ),
  bug(
    'a minority commits',
    'consensus/core/members.ts',
    'Math.floor(voters.length / 2)',
    'Math.floor((voters.length - 1) / 2)',
  ),
  bug(
    'entries are acknowledged unsynced',
    'consensus/core/outbox.ts',
    '{ head, log, sync }',
    '{ head, log, sync: head.term !== last.term || head.vote !== last.vote }',
  ),
  bug(
    'a follower ignores a conflict',
    'consensus/core/follower.ts',
    'log.termAt(prevIndex) === prevTerm',
    'prevIndex <= log.lastIndex',
  ),
  bug(
    'a follower commits what it has not matched',
    'consensus/core/follower.ts',
    'Math.min(commit, index)',
    'Math.min(commit, log.lastIndex)',
  ),
  bug(
    'a host that lost its store passes for its old self',
    'consensus/core/stored.ts',
    'incarnation: randomTag(random)',
    "incarnation: '000000000001'",
  ),
  bug(
    'a repeated proposal is appended again',
    'consensus/core/leader.ts',
    'this.#proposals.has(payload.proposal)',
    'false',
  ),
  bug(
    'a wiped founder founds another cluster',
    'consensus/core/founding.ts',
    '  if (foreign) return',
    "  if (foreign && founders) return { kind: 'found', cluster: { id, epoch: 0, by: '' }, members: [{ ...founders.find((f) => f.id === selfId), id: selfId, role: 'voter' }] };\n  if (foreign) return",
  ),
  bug('a leader overstates its quorum', 'consensus/core/participant.ts', 'nowMs - leader.confirmedMs(nowMs)', '0'),
  bug('a learner is never promoted', 'consensus/core/membership-rules.ts', ' ?? promote(roster)', ''),
  bug('grants are not fenced', 'control/lease.ts', 'grant.term < this.#term', 'false'),
  bug('a lease ignores the age of the quorum', 'control/lease.ts', ' - grant.quorumAgeMs', ''),
  bug(
    'a lease outlives the readings',
    'control/lease.ts',
    'Math.min(this.readingUntilMs, this.renewalUntilMs)',
    'this.renewalUntilMs',
  ),
  bug('a cap is lowered without a token', 'control/host-controller.ts', 'grant.token && ', ''),
  bug('a host takes its pause only from a grant', 'control/host-controller.ts', 'this.#pausedByName || ', ''),
  bug(
    'a cap stays in a lifted window',
    'control/host-controller.ts',
    "if (this.#lifted(nowMs)) return cause('verify', 'verifying');",
    '',
  ),
  bug(
    'watts are given away before their host has acknowledged',
    'control/budget/transfer.ts',
    '{ ...entry, watts, since }',
    '{ ...entry, watts, reservedWatts: watts, since }',
  ),
  bug(
    'a raise reserves no watts',
    'control/budget/transfer.ts',
    'reservedWatts: Math.max(watts, heldWatts)',
    'reservedWatts: heldWatts || watts',
  ),
];

/** The simulation's `runSeed`, with one bug in the code under it. */
export async function runSeedWith({ file, sound, broken }, dir) {
  const source = fs.readFileSync(file, 'utf8');
  if (source.split(sound).length !== 2) throw new Error(`${file} must hold "${sound}" once; update the planted bug`);
  const plant = ({ path: loaded }) =>
    loaded === file ? { contents: source.replace(sound, broken), loader: 'ts' } : null;
  const outfile = path.join(dir, 'planted.mjs');
  await build({
    entryPoints: ['test/faults/run-seed.ts'],
    outfile,
    bundle: true,
    format: 'esm',
    platform: 'node',
    plugins: [{ name: 'plant', setup: (bundle) => bundle.onLoad({ filter: /\.ts$/ }, plant) }],
  });
  return (await import(pathToFileURL(outfile).href)).runSeed;
}
