// A few Raft cores on a network that moves only when the test says so, and a trace of what it carried.
import { NO_SNAPSHOT, RaftLog } from '../../node/consensus/core/raft-log.ts';
import { Raft } from '../../node/consensus/core/raft.ts';

export const member = (id, role = 'voter') => ({ id, name: id, address: `${id}:1`, role });
export const command = (text) => ({ kind: 'command', proposal: text, command: new TextEncoder().encode(text) });

function describe(message) {
  const { type, term } = message;
  if (type === 'append') {
    const entries = message.entries.map(({ index }) => index).join();
    return `append t${term} after ${message.prevIndex} [${entries}] commit ${message.commit}`;
  }
  if (type === 'appended') return `appended t${term} ${message.ok ? 'up to' : 'no, try'} ${message.index}`;
  if (type === 'piece') return `piece t${term} ${message.offset}+${message.bytes.length}`;
  if (type === 'pieced') return `pieced t${term} ${message.offset}`;
  return `${type} t${term}${'granted' in message ? (message.granted ? ' yes' : ' no') : ''}`;
}

export class Script {
  nowMs = 0;
  queue = [];
  /** Decides which messages the network loses. */
  loses = () => false;
  #trace = [];
  #links = {};

  /** `logs` gives, for any member, the terms of its entries from index 2 on. Index 1 is the founding snapshot. */
  constructor(voters, { learners = '', logs = {} } = {}) {
    const members = [...[...voters].map((id) => member(id)), ...[...learners].map((id) => member(id, 'learner'))];
    this.ids = members.map(({ id }) => id);
    const term = Math.max(0, ...Object.values(logs).flat());
    for (const id of this.ids) {
      const entries = (logs[id] ?? []).map((term, i) => ({ index: i + 2, term, payload: { kind: 'noop' } }));
      this.#boot(id, term, null, new RaftLog({ ...NO_SNAPSHOT, index: 1, members }, entries, 1));
    }
  }

  /** With `a` elected and the trace empty. */
  static led(voters, options) {
    const script = new Script(voters, options);
    script.campaign('a').trace();
    return script;
  }

  get leaders() {
    return this.ids.filter((id) => this[id].leader !== null).join('');
  }

  terms(id) {
    return this[id].log.slice(1).map(({ term }) => term);
  }

  restart(id) {
    const { term, vote, log } = this[id];
    this.#boot(id, term, vote, new RaftLog(log.snapshot, log.slice(log.snapshot.index), log.commit));
    return this;
  }

  /** Lets this member's timer run out, and nobody else's. */
  campaign(id) {
    this.nowMs = Math.max(this.nowMs, this[id].deadlineMs);
    this[id].tick(this.nowMs);
    return this.deliver();
  }

  propose(id, text) {
    this[id].leader.propose(command(text), this.nowMs);
    return this.deliver();
  }

  /** Its peers learn of it one after another, as they do of a killed process. */
  disconnect(id, order = this.ids) {
    this.isolate(id);
    for (const other of order) {
      this.#links[other].delete(id);
      if (other !== id) this[other].unlinked(id, this.nowMs);
      this.deliver();
    }
    return this;
  }

  isolate(ids) {
    this.loses = ({ from, to }) => ids.includes(from) !== ids.includes(to);
    return this;
  }

  heal() {
    this.loses = () => false;
    return this;
  }

  deliver() {
    for (let next = this.queue.shift(); next; next = this.queue.shift()) {
      if (this.loses(next)) continue;
      this.#trace.push(`${next.from}>${next.to} ${describe(next.message)}`);
      this[next.to].receive(next.from, next.message, this.nowMs);
    }
    return this;
  }

  /** Runs the timers of all but the `frozen`. */
  pass(ms, frozen = '') {
    const [endMs, awake] = [this.nowMs + ms, this.ids.filter((id) => !frozen.includes(id))];
    for (;;) {
      const [next] = awake.sort((a, b) => this[a].deadlineMs - this[b].deadlineMs);
      if (this[next].deadlineMs > endMs) break;
      this.campaign(next);
    }
    this.nowMs = endMs;
    return this;
  }

  /** What was delivered since the last call. */
  trace() {
    return this.#trace.splice(0);
  }

  #boot(id, term, vote, log) {
    const links = (this.#links[id] = new Set(this.ids));
    const send = (to, message) => this.queue.push({ from: id, to, message });
    this[id] = new Raft({ id, term, vote, log, links, send, random: () => 0 }, this.nowMs);
  }
}
