// The file that a SQL job maps into its memory. LedgerFunction.java has the same layout.
import fs from 'node:fs';

const [WORK, ORIGIN_MS, PROCESSED] = [0, 1, 2];
const BYTES = 8;

export interface LedgerEntries {
  /** When a datagen table's schedule began, by the wall clock. */
  readonly originMs: number;
  /** Rows whose work is done, by partition. */
  readonly processed: readonly number[];
}

export class Ledger {
  readonly file: string;
  #work = 0;

  constructor(file: string, partitions: number) {
    this.file = file;
    fs.writeFileSync(file, Buffer.alloc((PROCESSED + partitions) * BYTES));
  }

  /** How many copies of its payload the job hashes for each row. */
  get work(): number {
    return this.#work;
  }

  set work(copies: number) {
    this.#work = copies;
    const bytes = Buffer.alloc((WORK + 1) * BYTES);
    bytes.writeBigInt64LE(BigInt(copies), WORK * BYTES);
    fs.writeFileSync(this.file, bytes, { flag: 'r+' });
  }

  read(): LedgerEntries {
    const bytes = fs.readFileSync(this.file);
    const slots = Array.from({ length: bytes.length / BYTES }, (_, slot) => Number(bytes.readBigInt64LE(slot * BYTES)));
    return { originMs: slots[ORIGIN_MS] ?? 0, processed: slots.slice(PROCESSED) };
  }
}
