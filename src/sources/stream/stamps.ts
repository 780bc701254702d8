import { hash, randomUUID } from "node:crypto";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";

/** An input with this stamp held nothing beyond the ledger's `input`, whose last range had this end and digest. */
export interface Stamped {
  stamp: string;
  input: string;
  end: number;
  digest: string;
}

const keyOf = (text: string) => hash("sha256", text).slice(0, 32);

/**
 * What one source's inputs looked like when they were last read. It only spares reading: the ledger has the last word,
 * so a cache that is missing, damaged or cannot be written is no fault.
 */
export class Stamps {
  readonly #path: string;
  #before: Record<string, Stamped | undefined> = {};
  readonly #now: Record<string, Stamped> = {};

  constructor(home: string, source: string) {
    this.#path = join(home, "stamps", `${keyOf(source)}.json`);
  }

  async read(): Promise<void> {
    try {
      this.#before = { ...JSON.parse(await readFile(this.#path, "utf8")) };
    } catch {
      // Everything is read instead.
    }
  }

  get(address: string): Stamped | undefined {
    return this.#before[keyOf(address)];
  }

  set(address: string, stamped: Stamped): void {
    this.#now[keyOf(address)] = stamped;
  }

  /** Keeps what has been set, so inputs that are gone drop out. */
  async write(): Promise<void> {
    const text = JSON.stringify(this.#now);
    if (text === JSON.stringify(this.#before)) return;
    const draft = `${this.#path}.${randomUUID()}`;
    try {
      await mkdir(dirname(this.#path), { recursive: true });
      await writeFile(draft, text);
      await rename(draft, this.#path);
    } catch {
      // Everything is read again next time.
    }
  }
}
