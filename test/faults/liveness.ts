import { MAX_VOTERS } from '../../node/consensus/core/members.ts';
import { sum } from '../../node/model/numbers.ts';
import type { Fleet } from './fleet.ts';
import { OBJECTIVE_SECONDS } from './source.ts';

/** A host's part of a budget under which every job can catch up. */
export const AMPLE_WATTS = 100;

/** What still keeps the fleet from being one healthy cluster, or null. */
export function disorder(fleet: Fleet): string | null {
  const { leader, running } = fleet;
  if (leader === undefined || leader.participant.quorumAgeMs(leader.nowMs) === null) return 'no leader has a quorum';
  const { log } = leader.participant.raft;
  if (log.members.length !== running.length) return `there are ${log.members.length} members`;
  if (log.voters.length !== Math.min(MAX_VOTERS, running.length)) return `there are ${log.voters.length} voters`;
  for (const { self, participant } of running) {
    if (participant.leader?.id !== leader.self.id) return `${self.name} does not follow ${leader.self.name}`;
    if (participant.applier.index !== log.lastIndex) return `${self.name} is behind`;
    if (!log.members.some(({ id, address }) => id === participant.raft.id && address === self.address)) {
      return `${self.name} is not a member at its address`;
    }
  }
  return null;
}

/** What the hosts' registers and jobs still lack, of all that is due since `healedMs`; or null. */
export function looseness({ rigs, leader }: Fleet, healedMs: number): string | null {
  const [{ capping } = { capping: null }] = rigs;
  const state = leader?.participant.applier.state.shared;
  const budgetWatts = state?.budget.live?.watts ?? capping?.budgetWatts;
  const enforcing = rigs.filter(({ control }) => control.mode === 'enforce');
  if (budgetWatts !== undefined) {
    // What a host that only observes may draw is out of anybody's hands.
    if (enforcing.length < rigs.length) return null;
    const limitsWatts = sum(rigs.map(({ cpu }) => cpu.peakWatts));
    if (limitsWatts > budgetWatts) return `the limits add up to ${limitsWatts} W of ${budgetWatts} W`;
  }
  if (capping?.strategy !== 'curve') return null;
  for (const { name, job, witness } of enforcing) {
    if (job.delaySeconds > OBJECTIVE_SECONDS) return `the job on ${name} is late`;
    if (budgetWatts !== undefined) continue;
    if (witness.cappedMs < healedMs) return `${name} is not capped`;
    if (!state?.cache.some(({ host }) => host === name)) return `${name} has no entry in the cache`;
  }
  return null;
}
