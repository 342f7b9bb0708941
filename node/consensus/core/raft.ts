import type { Random } from '../../model/random.ts';
import { Follower } from './follower.ts';
import { RaftLeader } from './leader.ts';
import { isQuorum, peerIdOf } from './members.ts';
import type { Message, MessageOf, Send } from './messages.ts';
import type { RaftLog } from './raft-log.ts';
import * as timing from './timing.ts';

export interface RaftOptions {
  readonly id: string;
  readonly term: number;
  readonly vote: string | null;
  readonly log: RaftLog;
  /** The peers, by their ids, that are connected now. The owner keeps it current and calls `linked` and `unlinked`. */
  readonly links: { has(peerId: string): boolean };
  /** The owner holds each message back until `term`, `vote` and the log, as they are now, have been synced. */
  readonly send: Send;
  readonly random: Random;
}

/** Terms and elections. Time and messages go in; messages and changes to the log come out. */
export class Raft {
  readonly id: string;
  readonly log: RaftLog;
  readonly send: Send;
  term: number;
  vote: string | null;
  leaderId: string | null = null;
  /** Set while this member leads. */
  leader: RaftLeader | null = null;
  /** When `tick` is next due. */
  deadlineMs: number;
  readonly #options: RaftOptions;
  readonly #follower: Follower;
  #campaign: { stage: 'pre-vote' | 'vote'; yes: Set<string> } | null = null;
  #retryMs = timing.FIRST_RETRY_MS;
  /** When the leader was last heard; on a leader, when its check for a quorum last began afresh. */
  #heardMs = -Infinity;
  #excusedStall = false;
  /** A pre-vote refused for leader stickiness: its sender may just have been the first to see the leader go. */
  #refused: { from: string; preVote: MessageOf<'poll'> } | null = null;

  constructor(options: RaftOptions, nowMs: number) {
    this.#options = options;
    ({ id: this.id, log: this.log, send: this.send, term: this.term, vote: this.vote } = options);
    this.#follower = new Follower(this.log);
    this.deadlineMs = nowMs + this.#staggerMs();
  }

  /** It has all that its leader has committed. A new leader knows how much that is once its own term has a commit. */
  get caughtUp(): boolean {
    const { commit } = this.log;
    return this.leaderId !== null && commit >= this.#follower.toldCommit && this.log.termAt(commit) === this.term;
  }

  reaches(id: string): boolean {
    return id === this.id || this.#options.links.has(peerIdOf(id));
  }

  tick(nowMs: number): void {
    if (nowMs < this.deadlineMs) return;
    // After a stall the answers may be waiting unread. One excuse for each silence keeps a slow host from never acting.
    const excused = nowMs - this.deadlineMs > timing.STALL_MS && this.leaderId !== null && !this.#excusedStall;
    this.#excusedStall ||= excused;
    if (this.leader !== null) this.#lead(this.leader, excused, nowMs);
    else if (excused) this.deadlineMs = nowMs + timing.HEARTBEAT_MS;
    else this.#startPreVote(nowMs);
  }

  linked(peerId: string, nowMs: number): void {
    for (const { id } of this.log.members) {
      if (peerIdOf(id) !== peerId) continue;
      this.leader?.greet(id, nowMs);
      if (this.#campaign?.stage === 'pre-vote' && this.log.voters.includes(id)) this.send(id, this.#preVoteMessage());
    }
  }

  unlinked(peerId: string, nowMs: number): void {
    if (this.leaderId !== null && peerIdOf(this.leaderId) === peerId) this.seekLeader(nowMs);
  }

  receive(from: string, message: Message, nowMs: number): void {
    if (message.type === 'poll') {
      this.#answerPreVote(from, message, nowMs);
      return;
    }
    if (message.type === 'polled' && message.granted) {
      if (message.term === this.term + 1) this.#count('pre-vote', from, nowMs);
      return;
    }
    // A member that was removed, or cut off, must not depose a leader that works (thesis 4.2.3).
    if (message.type === 'vote' && !message.handover && this.#sticksToLeader(nowMs)) return;
    if (message.term > this.term) this.#enterTerm(message.term, nowMs);
    if (message.term === this.term) this.#handle(from, message, nowMs);
    else if (message.type === 'vote' || message.type === 'append' || message.type === 'piece') {
      // Any message of this term tells the sender that its own is over.
      this.send(from, { type: 'voted', term: this.term, granted: false });
    }
  }

  /** Gives the leader up, if there is one, and starts an election as soon as this member's rank allows. */
  seekLeader(nowMs: number): void {
    this.deadlineMs = nowMs + this.#staggerMs();
    this.leaderId = null;
    if (this.#refused !== null) this.#answerPreVote(this.#refused.from, this.#refused.preVote, nowMs);
    this.tick(nowMs);
  }

  /** Stops leading, and says so, which spares the others their timeouts. */
  resign(nowMs: number): void {
    for (const id of this.leader?.progress.keys() ?? []) this.send(id, { type: 'resign', term: this.term });
    this.#follow(null, nowMs);
  }

  #handle(from: string, message: Exclude<Message, { type: 'poll' }>, nowMs: number): void {
    switch (message.type) {
      case 'vote':
        this.#answerVote(from, message, nowMs);
        return;
      case 'voted':
        if (message.granted) this.#count('vote', from, nowMs);
        return;
      case 'append':
      case 'piece':
        this.send(
          from,
          message.type === 'append' ? this.#follower.append(message) : this.#follower.snapshotChunk(message),
        );
        this.#follow(from, nowMs);
        return;
      case 'appended':
      case 'pieced':
        this.leader?.answered(from, message, nowMs);
        return;
      case 'forward':
        this.leader?.propose({ kind: 'command', proposal: message.proposal, command: message.command }, nowMs);
        return;
      case 'take-over':
        if (from === this.leaderId && this.log.voters.includes(this.id)) this.#stand(true, nowMs);
        return;
      case 'resign':
        if (from === this.leaderId) this.seekLeader(nowMs);
        return;
      case 'polled':
        return;
    }
  }

  #lead(leader: RaftLeader, excused: boolean, nowMs: number): void {
    const confirmedMs = leader.confirmedMs(nowMs);
    if (nowMs - confirmedMs < timing.LEADER_STICKINESS_MS) this.#excusedStall = false;
    if (!excused && nowMs - Math.max(confirmedMs, this.#heardMs) > timing.QUORUM_TIMEOUT_MS) {
      this.resign(nowMs);
      return;
    }
    leader.heartbeat(nowMs);
    this.deadlineMs = nowMs + timing.HEARTBEAT_MS;
  }

  #enterTerm(term: number, nowMs: number): void {
    this.term = term;
    this.vote = null;
    this.#follow(null, nowMs);
  }

  #follow(leaderId: string | null, nowMs: number): void {
    const wasIdle = this.leaderId === null;
    this.leaderId = leaderId;
    this.leader = this.#campaign = this.#refused = null;
    // A new term alone does not put off a campaign, or a candidate that cannot win would keep out one that can.
    if (leaderId === null && wasIdle) return;
    this.#heardMs = nowMs;
    this.#excusedStall = false;
    this.#retryMs = timing.FIRST_RETRY_MS;
    const patienceMs = this.log.voters.includes(this.id) ? timing.ELECTION_TIMEOUT_MS : timing.LEARNER_TIMEOUT_MS;
    this.deadlineMs = nowMs + (leaderId === null ? timing.LAST_RETRY_MS : patienceMs) + this.#staggerMs();
  }

  /** By rank among the voters that could stand. */
  #staggerMs(): number {
    const ahead = this.log.voters.filter((id) => id < this.id && id !== this.leaderId && this.reaches(id));
    return ahead.length * timing.STAGGER_MS;
  }

  #sticksToLeader(nowMs: number): boolean {
    return this.leader !== null || (this.leaderId !== null && nowMs - this.#heardMs < timing.LEADER_STICKINESS_MS);
  }

  #backOff(nowMs: number): void {
    this.deadlineMs = nowMs + this.#retryMs * (1 + this.#options.random() / 2) + this.#staggerMs();
    this.#retryMs = Math.min(timing.LAST_RETRY_MS, 2 * this.#retryMs);
  }

  #preVoteMessage(): MessageOf<'poll'> {
    return { type: 'poll', term: this.term + 1, lastIndex: this.log.lastIndex, lastTerm: this.log.lastTerm };
  }

  #startPreVote(nowMs: number): void {
    this.leaderId = this.#campaign = null;
    this.#backOff(nowMs);
    if (this.log.voters.includes(this.id)) this.#canvass('pre-vote', this.#preVoteMessage(), nowMs);
  }

  #stand(handover: boolean, nowMs: number): void {
    const request: Message = { ...this.#preVoteMessage(), type: 'vote', handover };
    this.#enterTerm(request.term, nowMs);
    this.vote = this.id;
    // Long enough for two syncs on slow flash.
    this.#retryMs = timing.LAST_RETRY_MS;
    this.#backOff(nowMs);
    this.#canvass('vote', request, nowMs);
  }

  #canvass(stage: 'pre-vote' | 'vote', request: Message, nowMs: number): void {
    this.#campaign = { stage, yes: new Set() };
    for (const id of this.log.voters) if (id !== this.id && this.reaches(id)) this.send(id, request);
    this.#count(stage, this.id, nowMs);
  }

  #count(stage: 'pre-vote' | 'vote', from: string, nowMs: number): void {
    if (this.#campaign?.stage !== stage) return;
    const yes = this.#campaign.yes.add(from);
    if (!isQuorum(this.log.voters, (id) => yes.has(id))) return;
    if (stage === 'pre-vote') {
      this.#stand(false, nowMs);
      return;
    }
    this.#follow(this.id, nowMs);
    this.leader = new RaftLeader(this, this.term, nowMs);
    this.deadlineMs = nowMs + timing.HEARTBEAT_MS;
  }

  #yieldsTo(rival: string, claim: MessageOf<'poll' | 'vote'>): boolean {
    const advantage = this.log.compare(claim);
    return advantage > 0 || (advantage === 0 && rival < this.id);
  }

  #answerPreVote(from: string, preVote: MessageOf<'poll'>, nowMs: number): void {
    const fit = preVote.term > this.term && this.log.compare(preVote) >= 0;
    const granted = fit && !this.#sticksToLeader(nowMs);
    this.#refused = fit && !granted ? { from, preVote } : null;
    this.send(from, { type: 'polled', term: granted ? preVote.term : this.term, granted });
    if (!granted) return;
    // Of two that ask for pre-votes at once, the one with the lesser claim gives way.
    if (this.#campaign?.stage === 'pre-vote' && this.#yieldsTo(from, preVote)) this.#campaign = null;
    // Only a first yes puts this member's own campaign off, since the sender may be deaf and ask for ever.
    if (this.#retryMs === timing.FIRST_RETRY_MS && this.deadlineMs < nowMs + this.#retryMs) this.#backOff(nowMs);
  }

  #answerVote(from: string, request: MessageOf<'vote'>, nowMs: number): void {
    const granted = (this.vote ?? from) === from && this.log.compare(request) >= 0;
    if (granted) {
      this.vote = from;
      this.#campaign = null;
      this.#retryMs = timing.LAST_RETRY_MS;
      this.#backOff(nowMs);
    } else if (this.#campaign?.stage === 'vote' && !this.#yieldsTo(from, request)) {
      // The vote may be split, so the better claim tries again soon. If the rival has won, leader stickiness defeats the pre-vote.
      this.deadlineMs = Math.min(this.deadlineMs, nowMs + timing.FIRST_RETRY_MS);
    }
    this.send(from, { type: 'voted', term: this.term, granted });
  }
}
