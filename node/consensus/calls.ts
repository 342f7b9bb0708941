// Questions that one agent asks of others, for what each host keeps to itself. Only the leader has a link to everyone,
// so it passes on what cannot go directly, and keeps no state for that.
import { randomInt } from 'node:crypto';
import * as z from 'zod';
import type { Replica } from './replica.ts';
import type { Channel, Mesh } from '../mesh/mesh.ts';
import { fromBytes, toBytes } from '../mesh/wire.ts';
import { messageOf } from '../model/errors.ts';
import { memberById } from '../model/peer.ts';
import { nameSchema } from '../model/sample.ts';

/** This leaves an HTTP request the time to say who did not answer. */
const WAIT_MS = 2500;
const MOST_ANSWER_BYTES = 1 << 20;
/** All the answers to one question may share a link with Raft, whose queue they must not fill. */
const MOST_TOTAL_BYTES = 4 << 20;
const MOST_OPEN_CALLS = 64;

const bytesSchema = z.custom<Uint8Array>((value) => value instanceof Uint8Array);

const questionSchema = z.object({ kind: z.literal('ask'), name: z.string(), request: bytesSchema, mostBytes: z.int() });
type Question = z.infer<typeof questionSchema>;

const outcomeSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('answer'), answer: bytesSchema }),
  z.object({ kind: z.enum(['refused', 'unreachable']), reason: z.string() }),
]);
type CallOutcome = z.infer<typeof outcomeSchema>;

const letterSchema = z.object({
  id: z.int(),
  from: nameSchema,
  to: z.array(nameSchema),
  body: z.union([questionSchema, outcomeSchema]),
});
type Letter = z.infer<typeof letterSchema>;

export interface Gathered<Answer> {
  readonly answers: Map<string, Answer>;
  readonly missing: { readonly host: string; readonly reason: string }[];
}

/** Asks every member and this agent, or `only` one of them. Never rejects. */
export type Call<Request, Answer> = (
  request: Request,
  signal: AbortSignal,
  only?: string | null,
) => Promise<Gathered<Answer>>;

interface CallParts {
  readonly mesh: Pick<Mesh, 'self' | 'channel' | 'peers'>;
  readonly replica: Pick<Replica<unknown, unknown>, 'members' | 'leadership'>;
}

/** How large each answer may be when so many hosts are asked. */
export const answerBytes = (hosts: number): number => Math.floor(Math.min(MOST_ANSWER_BYTES, MOST_TOTAL_BYTES / hosts));

const unreachable = (reason: string): CallOutcome => ({ kind: 'unreachable', reason });

export class Calls {
  readonly #parts: CallParts;
  readonly #channel: Channel<Letter>;
  readonly #handlers = new Map<string, (request: Uint8Array) => Promise<unknown>>();
  readonly #open = new Map<number, (host: string, outcome: CallOutcome) => void>();
  /** A random start keeps an answer to an earlier run from matching. */
  #nextId = randomInt(2 ** 40);

  constructor(parts: CallParts) {
    this.#parts = parts;
    this.#channel = parts.mesh.channel('calls', letterSchema, (sender, letter) => this.#receive(sender.id, letter));
  }

  /** Every agent defines the same calls. A name and its schemas are part of the wire protocol. */
  define<Request, Answer>(
    name: string,
    requestSchema: z.ZodType<Request>,
    answerSchema: z.ZodType<Answer>,
    handle: (request: Request) => Answer | Promise<Answer>,
  ): Call<Request, Answer> {
    this.#handlers.set(name, async (bytes) => {
      const request = fromBytes(bytes, requestSchema);
      if (!request.ok) throw new Error('it cannot read the question; upgrade the older agent');
      return handle(request.value);
    });
    return async (request, signal, only = null) => {
      const hosts = only === null ? this.#hosts() : [only];
      const outcomes = await this.#ask(hosts, name, request, signal);
      const gathered: Gathered<Answer> = { answers: new Map(), missing: [] };
      for (const host of hosts) {
        const outcome = outcomes.get(host) ?? unreachable('it did not answer in time; it may be frozen, or older');
        const answer = outcome.kind === 'answer' ? fromBytes(outcome.answer, answerSchema) : null;
        const reason = outcome.kind === 'answer' ? 'its answer is unreadable; upgrade the older agent' : outcome.reason;
        if (answer?.ok) gathered.answers.set(host, answer.value);
        else gathered.missing.push({ host, reason });
      }
      return gathered;
    };
  }

  #hosts(): string[] {
    const { mesh, replica } = this.#parts;
    return [...new Set([mesh.self.name, ...replica.members.map(({ name }) => name)])];
  }

  /** The ids of the members that this agent has a link to, by name. */
  #linked(): Map<string, string> {
    const { mesh, replica } = this.#parts;
    const members = mesh.peers().flatMap(({ id }) => memberById(replica.members, id) ?? []);
    return new Map(members.map(({ name, id }) => [name, id]));
  }

  #ask(
    hosts: readonly string[],
    name: string,
    request: unknown,
    signal: AbortSignal,
  ): Promise<Map<string, CallOutcome>> {
    if (signal.aborted || this.#open.size >= MOST_OPEN_CALLS) {
      return Promise.resolve(new Map(hosts.map((host) => [host, unreachable('this agent is too busy to ask it')])));
    }
    const [id, awaited, outcomes] = [this.#nextId++, new Set(hosts), new Map<string, CallOutcome>()];
    return new Promise((resolve) => {
      const finish = (): void => {
        clearTimeout(timer);
        signal.removeEventListener('abort', finish);
        this.#open.delete(id);
        resolve(outcomes);
      };
      const timer = setTimeout(finish, WAIT_MS).unref();
      signal.addEventListener('abort', finish);
      this.#open.set(id, (host, outcome) => {
        if (awaited.delete(host)) outcomes.set(host, outcome);
        if (awaited.size === 0) finish();
      });
      this.#post(id, hosts, { kind: 'ask', name, request: toBytes(request), mostBytes: answerBytes(hosts.length) });
    });
  }

  #post(id: number, hosts: readonly string[], body: Question): void {
    const { mesh, replica } = this.#parts;
    const [from, linked] = [mesh.self.name, this.#linked()];
    const far: string[] = [];
    for (const host of hosts) {
      const peerId = linked.get(host);
      if (host === from) void this.#answer(body).then((outcome) => this.#open.get(id)?.(from, outcome));
      else if (peerId === undefined) far.push(host);
      else this.#channel.send(peerId, { id, from, to: [host], body });
    }
    const leaderId = linked.get(replica.leadership.leader?.name ?? '');
    if (leaderId === undefined) for (const host of far) this.#open.get(id)?.(host, unreachable('it is not connected'));
    else if (far.length > 0) this.#channel.send(leaderId, { id, from, to: far, body });
  }

  #receive(senderId: string, letter: Letter): void {
    const { mesh, replica } = this.#parts;
    const { id, from, to, body } = letter;
    const sender = memberById(replica.members, senderId);
    if (!sender) return;
    const reply = (host: string, outcome: CallOutcome): void =>
      this.#channel.send(senderId, { id, from: host, to: [from], body: outcome });

    if (to.includes(mesh.self.name)) {
      if (body.kind === 'ask') void this.#answer(body).then((outcome) => reply(mesh.self.name, outcome));
      else this.#open.get(id)?.(from, body);
    } else if (from === sender.name) {
      // A letter is passed on only when it comes from its author, so it makes two hops at most.
      const linked = this.#linked();
      for (const host of to) {
        const peerId = linked.get(host);
        if (peerId !== undefined) this.#channel.send(peerId, { ...letter, to: [host] });
        else if (body.kind === 'ask') reply(host, unreachable('it is not connected'));
      }
    }
  }

  async #answer({ name, request, mostBytes }: Question): Promise<CallOutcome> {
    const handle = this.#handlers.get(name);
    if (!handle) return { kind: 'refused', reason: 'it does not know the question; upgrade its agent' };
    try {
      const answer = toBytes(await handle(request));
      if (answer.length <= mostBytes) return { kind: 'answer', answer };
      return { kind: 'refused', reason: `its answer is larger than ${mostBytes} bytes; ask for less` };
    } catch (error) {
      return { kind: 'refused', reason: messageOf(error) };
    }
  }
}
