import type { LeftOut, RowLoad } from "../destination.ts";
import { indexLeadFor, traitsOf, type Traits } from "./catalog.ts";
import { rowsBreaking } from "./constraints.ts";
import { bytesOf, CopyRows } from "./copy-rows.ts";
import { writeFirsts, type Omitted } from "./dedup.ts";
import { refusalOf } from "./errors.ts";
import { qualified, truncateName, type TableName } from "./names.ts";
import { usualLockTimeout } from "./pool.ts";
import type { Session } from "./session.ts";
import { briefLockTimeout, isLockTimeout, RELEASE, SAVEPOINT, sift, UNDO } from "./sift.ts";
import { writerFor, type Write } from "./writer.ts";

/** One of the transactions that fill the table at once. */
export interface Lane {
  session: Session;
  /** It has asked for the ledger's lock, so it is the next to commit. */
  locked: boolean;
}

/** Puts rows into one table, for all of its lanes. */
export class Loader {
  readonly #table: TableName;
  #traits: Traits | undefined;
  /** How to take back the rows of each lane that has written them and waits for its turn. */
  readonly #waiting = new Set<() => void>();
  /** Refused rows come in streaks, during which writing ahead is wasted work. */
  #lastWasClean = true;

  constructor(table: TableName) {
    this.#table = table;
  }

  tableChanged(): void {
    this.#traits = undefined;
  }

  async load(lane: Lane, load: RowLoad): Promise<LeftOut[]> {
    if (load.chunks.every(({ rows }) => rows === 0)) return [];
    const { session } = lane;
    const table = qualified(this.#table);
    const traits = (this.#traits ??= await traitsOf(session, this.#table));
    const write = await writerFor(session, table, load.columns, traits.insertOnly);
    const key = [...new Set(load.dedup.map(truncateName))];
    if (key.length === 0 && this.#lastWasClean && (await this.#writeAhead(lane, write, load, traits))) return [];

    const source = new CopyRows(load.chunks);
    const incoming = { session, table, columns: load.columns, source };
    const claim = () => load.claim();
    const writeRows = async (rows: Uint32Array) => {
      await claim();
      return sift(session, write, source, rows, {
        unblock: () => this.#waiting.forEach((withdraw) => withdraw()),
        rowsBreaking: (constraint) => rowsBreaking(incoming, constraint),
      });
    };
    const omitted: Omitted =
      key.length > 0
        ? await writeFirsts(incoming, { key, indexLead: indexLeadFor(traits.indexes, key), claim, writeRows })
        : await writeRows(source.all());
    this.#lastWasClean = omitted.size === 0;
    return [...omitted].sort(([a], [b]) => a - b).map(([row, reason]) => ({ ...source.locate(row), reason }));
  }

  /** The usual way: every row at once, beside the other lanes. Gives false, with nothing written, if that fails. */
  async #writeAhead(lane: Lane, write: Write, load: RowLoad, { exclusive }: Traits): Promise<boolean> {
    const { session } = lane;
    try {
      await write(bytesOf(load.chunks), exclusive ? [SAVEPOINT, briefLockTimeout(session)] : [SAVEPOINT]);
    } catch (error) {
      if (!refusalOf(error) && !(exclusive && isLockTimeout(error))) throw error;
      await session.script(UNDO, RELEASE);
      return false;
    }
    if (!exclusive) return true;

    // An earlier lane may now wait for one of these rows while this one waits for it to commit. The server cannot see
    // that deadlock, so the savepoint stays open and the earlier lane may have it rolled back.
    let kept = true;
    const withdraw = () => {
      if (lane.locked || !kept) return;
      kept = false;
      // If this fails, so does the lane's next statement.
      session.script(UNDO, RELEASE).catch(() => {});
    };
    await session.script(usualLockTimeout(session));
    this.#waiting.add(withdraw);
    try {
      await load.claim();
    } finally {
      this.#waiting.delete(withdraw);
    }
    return kept;
  }
}
