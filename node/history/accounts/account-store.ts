// This host's energy accounts, in `accounts/` of its data folder: by the minute for the last days, and by the day for years.
import path from 'node:path';
import * as z from 'zod';
import { mergeAccounts, type Account } from '../../control/verify/account.ts';
import { tallySchema } from '../../control/verify/estimate.ts';
import { messageOf } from '../../model/errors.ts';
import { WATTS_ORIGINS } from '../../model/readings.ts';
import { amountSchema as amount } from '../../model/sample.ts';
import type { Log } from '../../runtime/log.ts';
import { RecordLog } from '../../runtime/record-log.ts';
import { packedJobsSchema, packJobs, unpackJobs } from './packed-jobs.ts';
import { DAY_MS } from '../../model/time.ts';

const MOST_BYTES = { minutes: 8 << 20, days: 16 << 20 };

/** The account of a stretch of time, on the wall clock. It belongs to the day and the period in which it ends. */
export interface Stretch {
  readonly fromMs: number;
  readonly toMs: number;
  readonly account: Account;
}

const binsSchema = z.array(z.tuple([z.int(), tallySchema])).transform((bins) => new Map(bins));

/** A stored format: add to it, and change nothing. */
const stretchSchema: z.ZodType<Stretch> = z.object({
  fromMs: z.int(),
  toMs: z.int(),
  account: z
    .object({
      total: tallySchema,
      meteredSeconds: amount,
      origin: z.enum(WATTS_ORIGINS).nullable(),
      cappedWindows: amount,
      liftedWindows: amount,
      boundedSeconds: amount,
      capped: tallySchema,
      compared: binsSchema,
      lifted: binsSchema,
      uncapped: binsSchema,
      limited: binsSchema,
      ...packedJobsSchema.shape,
    })
    .transform(({ jobs, jobsUnknown, ...rest }) => ({ ...rest, jobs: unpackJobs({ jobs, jobsUnknown }) })),
});

/** With lists for maps, and no more digits than mean anything. */
function stored(stretch: Stretch): Stretch {
  const plain = (_: string, value: unknown): unknown =>
    value instanceof Map ? [...value] : typeof value === 'number' && value % 1 ? Number(value.toPrecision(8)) : value;
  const account = { ...stretch.account, ...packJobs(stretch.account.jobs) };
  return JSON.parse(JSON.stringify({ ...stretch, account }, plain)) as Stretch;
}

export function joinStretches(first: Stretch | null | undefined, second: Stretch): Stretch {
  if (!first) return second;
  const [fromMs, toMs] = [Math.min(first.fromMs, second.fromMs), Math.max(first.toMs, second.toMs)];
  return { fromMs, toMs, account: mergeAccounts([first.account, second.account]) };
}

export const dayOf = ({ toMs }: Stretch): number => Math.floor((toMs - 1) / DAY_MS);

export class AccountStore {
  readonly #minutes: RecordLog<Stretch>;
  readonly #days: RecordLog<Stretch>;
  /** The minutes that no stored day holds yet. */
  #today: Stretch | null = null;

  private constructor(dataDir: string, log: Log) {
    const [dir, parse] = [path.join(dataDir, 'accounts'), (json: unknown) => stretchSchema.safeParse(json).data];
    const open = (name: keyof typeof MOST_BYTES): RecordLog<Stretch> =>
      new RecordLog({ dir, name, version: 1, maxBytes: MOST_BYTES[name], parse, log });
    [this.#minutes, this.#days] = [open('minutes'), open('days')];
  }

  /** Accounts that cannot be read keep no agent from starting. */
  static async open(dataDir: string, log: Log): Promise<AccountStore> {
    const store = new AccountStore(dataDir, log);
    try {
      const newest = await store.#days.newestFirst().next();
      const closedMs = newest.done ? 0 : newest.value.toMs;
      for await (const minute of store.#minutes.oldestFirst(({ toMs }) => toMs <= closedMs)) store.#addToDay(minute);
    } catch (error) {
      log.warn({ cause: messageOf(error) }, 'The earlier energy accounts cannot be read');
    }
    return store;
  }

  add(minute: Stretch): void {
    this.#minutes.append(stored(minute));
    this.#addToDay(minute);
  }

  /** What ended after `sinceMs` and by `untilMs`. A part of a day is there for as long as its minutes are. */
  async *between(sinceMs: number, untilMs: number): AsyncGenerator<Stretch> {
    const today = this.#today;
    await this.flush();
    for await (const day of this.#days.oldestFirst(({ toMs }) => toMs <= sinceMs)) {
      if (day.fromMs !== today?.fromMs) yield* this.#partOf(day, sinceMs, untilMs);
    }
    if (today) yield* this.#partOf(today, sinceMs, untilMs);
  }

  async flush(): Promise<void> {
    await Promise.all([this.#minutes.flush(), this.#days.flush()]);
  }

  async *#partOf(day: Stretch, sinceMs: number, untilMs: number): AsyncGenerator<Stretch> {
    const [fromMs, toMs] = [Math.max(sinceMs, day.fromMs), Math.min(untilMs, day.toMs)];
    if (fromMs === day.fromMs && toMs === day.toMs) yield day;
    else if (fromMs < toMs) {
      for await (const minute of this.#minutes.oldestFirst((each) => each.toMs <= fromMs)) {
        if (minute.toMs > toMs) return;
        yield minute;
      }
    }
  }

  #addToDay(minute: Stretch): void {
    if (this.#today && dayOf(this.#today) !== dayOf(minute)) {
      this.#days.append(stored(this.#today));
      this.#today = null;
    }
    this.#today = joinStretches(this.#today, minute);
  }
}
