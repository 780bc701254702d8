import type { Destination, Transaction } from "../destinations/destination.ts";
import type { LedgerEntry, Range } from "../ledger/entry.ts";
import { entriesWithin } from "../ledger/reader.ts";
import { overlaps } from "../ledger/spans.ts";
import { LedgerWriter } from "../ledger/writer.ts";
import type { Bounds } from "../sources/source.ts";
import type { TableColumn } from "../table/types.ts";
import type { Work } from "./part.ts";

/** Someone else has been at these ranges: another process, or an attempt of ours whose reply was lost. */
export class Taken extends Error {
  /** The work that is in the ledger exactly as we would have put it there. */
  readonly done: Set<Work>;
  /** True when that explains everything, so that the rest can still commit. */
  readonly exact: boolean;

  constructor(done: Work[], exact: boolean) {
    super("Another load has committed the same ranges.");
    this.done = new Set(done);
    this.exact = exact;
  }
}

/** What one transaction does to the table and the ledger before it adds rows. */
export class Claim {
  readonly #destination: Destination;
  readonly #transaction: Transaction;
  readonly #works: Work[];

  constructor(destination: Destination, transaction: Transaction, works: Work[]) {
    this.#destination = destination;
    this.#transaction = transaction;
    this.#works = works;
  }

  /** Locks the ledger, removes what the work replaces, and throws `Taken` unless its ranges are then free. */
  async stake(columns: TableColumn[]): Promise<void> {
    await this.#transaction.lock();
    const ledger = new LedgerWriter(this.#destination, this.#transaction);
    await this.#removeReplaced(ledger, columns);
    for (const { replays } of this.#works) {
      if (!replays) continue;
      const ids = replays.rejects.map((reject) => reject.id);
      if ((await ledger.removeRejects(replays.entry.loadId, ids)) < ids.length) throw new Taken([], false);
    }
    await this.#assertFree(this.#works.filter(({ range, replays }) => !replays && range.end > range.start));
  }

  /** Deletes the rows that the work's bounds cover. */
  async uncover(): Promise<void> {
    const within = ({ column, min, max }: Bounds) => `${this.#destination.quote(column)} between ${min} and ${max}`;
    const conditions = this.#works.flatMap(({ covers }) => (covers ? [`(${covers.map(within).join(" and ")})`] : []));
    if (conditions.length > 0) await this.#deleteRows(conditions.join(" or "));
  }

  async #removeReplaced(ledger: LedgerWriter, columns: TableColumn[]): Promise<void> {
    const loadIds: bigint[] = [];
    const replaced = this.#works.flatMap(({ replaces }) => (replaces ? [replaces.range] : []));
    for (const [input, ranges] of Map.groupBy(replaced, (range) => range.input)) {
      const entries = await this.#entriesOverlapping(input, ranges);
      await ledger.removeEntries(input, entries);
      for (const entry of entries) loadIds.push(BigInt(entry.loadId));
    }
    const column = columns.find(({ name }) => name.toLowerCase() === "_dlt_load_id");
    if (!column || loadIds.length === 0) return;
    await this.#deleteRows(`${this.#destination.quote(column.name)} in (${loadIds.join()})`);
  }

  async #assertFree(works: Work[]): Promise<void> {
    const byInput = Map.groupBy(works, (work) => work.range.input);
    const found = await Promise.all(
      [...byInput].map(async ([input, own]) => {
        const ranges = own.map((work) => work.range);
        const entries = await this.#entriesOverlapping(input, ranges);
        return entries.map((entry) => own.find(({ range }) => isSame(range, entry)));
      }),
    );
    const clashes = found.flat();
    const done = clashes.filter((work) => work !== undefined);
    if (clashes.length > 0) throw new Taken(done, done.length === clashes.length);
  }

  async #entriesOverlapping(input: string, ranges: Pick<Range, "start" | "end">[]): Promise<LedgerEntry[]> {
    const start = ranges.reduce((least, range) => Math.min(least, range.start), Infinity);
    const end = ranges.reduce((most, range) => Math.max(most, range.end), 0);
    const entries = await entriesWithin(this.#destination, this.#transaction.run, input, { start, end });
    return entries.filter((entry) => ranges.some((range) => overlaps(range, entry)));
  }

  async #deleteRows(condition: string): Promise<void> {
    await this.#transaction.run(`delete from ${this.#destination.names.target} where ${condition}`);
  }
}

const isSame = (a: Range, b: Range): boolean =>
  a.start === b.start && a.end === b.end && a.digest === b.digest && a.layout === b.layout;
