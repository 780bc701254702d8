import type { LeftOut, RowLoad } from "../destination.ts";
import { indexLeadFor, traitsOf, type Traits } from "./catalog.ts";
import { bytesOf, CopyRows } from "./copy-rows.ts";
import { presentIn, repeatsIn, stageKeys } from "./dedup.ts";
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

/** Rows that are left out, by number: the reason for a refused one, or null for a duplicate. */
type Omitted = Map<number, string | null>;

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
    const traits = (this.#traits ??= await traitsOf(lane.session, this.#table));
    const write = await writerFor(lane.session, qualified(this.#table), load.columns, traits.insertOnly);
    const deduplicate = load.dedup.length > 0;
    if (!deduplicate && this.#lastWasClean && (await this.#writeAhead(lane, write, load, traits))) return [];

    const source = new CopyRows(load.chunks);
    const writeRows = async (rows: Uint32Array) => {
      await load.claim();
      return sift(lane.session, write, source, rows, () => this.#waiting.forEach((withdraw) => withdraw()));
    };
    const omitted = deduplicate
      ? await this.#writeFirsts(lane.session, load, traits, source, writeRows)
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

  /** Writes the first row of each new key. Where the server refuses that row, the next with its key has a turn. */
  async #writeFirsts(
    session: Session,
    load: RowLoad,
    { indexes }: Traits,
    source: CopyRows,
    writeRows: (rows: Uint32Array) => Promise<Map<number, string>>,
  ): Promise<Omitted> {
    const table = qualified(this.#table);
    const dedup = load.dedup.map(truncateName);
    const keys = await stageKeys(session, table, load.columns, dedup, source);
    const nextWithKey = await repeatsIn(session, keys);
    await load.claim();
    const omitted: Omitted = new Map(keys.refused);
    for (const row of nextWithKey.values()) omitted.set(row, null);
    for (const row of await presentIn(session, table, keys, indexLeadFor(indexes, dedup))) omitted.set(row, null);

    let rows = omitted.size === 0 ? source.all() : source.all().filter((row) => !omitted.has(row));
    while (rows.length > 0) {
      const refused = await writeRows(rows);
      for (const [row, reason] of refused) omitted.set(row, reason);
      rows = Uint32Array.from([...refused.keys()].flatMap((row) => nextWithKey.get(row) ?? [])).sort();
      for (const row of rows) omitted.delete(row);
    }
    return omitted;
  }
}
