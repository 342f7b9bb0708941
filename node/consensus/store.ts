import fs from 'node:fs/promises';
import path from 'node:path';
import { Level } from 'level';
import { causeOf, codeOf, messageOf, SettingError } from '../model/errors.ts';
import type { Log } from '../runtime/log.ts';
import { count } from './core/messages.ts';
import { blankStored, type Stored, type Write } from './core/stored.ts';
import * as format from './records.ts';

const WITNESS_FILE = 'WITNESS';
/** Small buffers: the whole log is in memory anyway, and they bound the folder. */
const LEVEL_OPTIONS = { valueEncoding: 'buffer', cacheSize: 64 * 1024, writeBufferSize: 512 * 1024 };

export interface Store {
  /** One at a time. After a failure, the same write must be tried again before any other. */
  write(write: Write): Promise<void>;
  close(): Promise<void>;
}

/** Takes the data folder's lock. A store that cannot be trusted is set aside, and the agent starts as a new member. */
export async function openStore(dataDir: string, owner: string, log: Log): Promise<{ store: Store; stored: Stored }> {
  const dir = path.join(dataDir, 'raft');
  let store = new LevelStore(dir, owner);
  try {
    const reading = await store.read();
    if (reading.kind === 'sound') return { store, stored: reading.stored };
    if (reading.kind === 'newer') {
      const cause = `${dir} has format ${reading.version}, and this version reads up to ${format.FORMAT_VERSION}`;
      throw new SettingError('dataDir', cause, 'Upgrade wattmesh, or delete that folder to join as a new member');
    }
    if (reading.kind === 'unusable') {
      const aside = `${dir}.set-aside`;
      await store.close();
      await fs.rm(aside, { recursive: true, force: true });
      await fs.rename(dir, aside);
      log.warn(`The Raft store ${reading.reason}; moved it to ${aside} and joining as a new member`);
      store = new LevelStore(dir, owner);
    }
    const stored = blankStored(Math.random);
    await store.write({ head: stored.head, log: null, sync: true });
    return { store, stored };
  } catch (error) {
    await store.close();
    if (error instanceof SettingError) throw error;
    if (codeOf(causeOf(error)) === 'LEVEL_LOCKED') {
      throw new SettingError('dataDir', `${dataDir} is locked by another agent`, 'Stop it, or use another folder');
    }
    const cause = `cannot open ${dir} (${messageOf(causeOf(error))})`;
    throw new SettingError('dataDir', cause, 'Make sure that it is a writable folder on a disk with free space');
  }
}

function isDamage(error: unknown): boolean {
  const cause = causeOf(error);
  return (
    codeOf(cause) === 'LEVEL_CORRUPTION' || /Corruption|(MANIFEST-\d+|\.ldb): (No such|Inv)/.test(messageOf(cause))
  );
}

class LevelStore implements Store {
  readonly #dir: string;
  readonly #owner: string;
  readonly #db: Level<string, Buffer>;
  /** Of every record but the head, by key. */
  #checksums = new Map<string, bigint>();
  #syncs = 0;
  #failed = false;

  constructor(dir: string, owner: string) {
    this.#dir = dir;
    this.#owner = owner;
    this.#db = new Level(dir, LEVEL_OPTIONS);
  }

  async read(): Promise<format.StoreContents> {
    let records: Map<string, Buffer>;
    try {
      await this.#db.open();
      records = new Map(await this.#db.iterator().all());
    } catch (error) {
      if (!isDamage(error)) throw error;
      return { kind: 'unusable', reason: `is damaged (${messageOf(causeOf(error))})` };
    }
    const witness = await fs.readFile(path.join(this.#dir, WITNESS_FILE)).catch(() => undefined);
    const reading = format.readRecords(records, this.#owner, format.unpack(count, witness) ?? 0);
    if (reading.kind !== 'sound') return reading;
    records.delete(format.HEAD_KEY);
    for (const [key, record] of records) this.#checksums.set(key, format.checksumOf(record));
    this.#syncs = reading.syncs;
    return reading;
  }

  async write({ head, log, sync }: Write): Promise<void> {
    // LevelDB refuses every write after a failed one until it is opened again.
    if (this.#failed) await this.#db.close();
    this.#failed = true;
    await this.#db.open();

    const checksums = new Map(this.#checksums);
    const batch = this.#db.batch();
    const put = (key: string, value: unknown): void => {
      const record = format.pack(value);
      checksums.set(key, format.checksumOf(record));
      batch.put(key, record);
    };
    if (log !== null) {
      const [covered, last] = [format.entryKey(log.snapshot?.index ?? 0), format.entryKey(log.lastIndex)];
      for (const key of this.#checksums.keys()) {
        if (key === format.SNAPSHOT_KEY || (key > covered && key <= last)) continue;
        checksums.delete(key);
        batch.del(key);
      }
      if (log.snapshot !== null) put(format.SNAPSHOT_KEY, log.snapshot);
      for (const entry of log.entries) put(format.entryKey(entry.index), entry);
    }
    const syncs = this.#syncs + Number(sync);
    const seal = format.sealOf(checksums.values());
    const record: format.HeadRecord = { version: format.FORMAT_VERSION, owner: this.#owner, syncs, seal, head };
    await batch.put(format.HEAD_KEY, format.pack(record)).write({ sync });
    // After the database and unsynced, so that a power loss can leave it behind but never ahead.
    const flag = fs.constants.O_WRONLY | fs.constants.O_CREAT;
    if (sync) await fs.writeFile(path.join(this.#dir, WITNESS_FILE), format.pack(syncs), { flag });
    [this.#checksums, this.#syncs, this.#failed] = [checksums, syncs, false];
  }

  close(): Promise<void> {
    return this.#db.close();
  }
}
