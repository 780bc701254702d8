import { randomUUID } from "node:crypto";
import type { Destination, Transaction } from "../destinations/destination.ts";
import { createEncoder } from "../destinations/encoders.ts";
import type { Counts } from "../events.ts";
import { rowsOf, type Value } from "../table/values.ts";
import type { LedgerEntry, StoredReject } from "./entry.ts";
import { IS_RANGE, placesFor, slices } from "./sql.ts";
import { LEDGER_FORMAT, OWN_TABLES, type OwnColumn, type OwnTable } from "./tables.ts";

type OwnRow<Table extends OwnTable> = Record<Exclude<OwnColumn<Table>, "format" | "table_name">, Value>;

/** Changes to one table's ledger and rejects, inside a transaction that holds the ledger's lock. */
export class LedgerWriter {
  readonly #destination: Destination;
  readonly #transaction: Transaction;

  constructor(destination: Destination, transaction: Transaction) {
    this.#destination = destination;
    this.#transaction = transaction;
  }

  /** A mark takes the place of one at the same position. */
  async addEntries(entries: LedgerEntry[]): Promise<void> {
    const marks = entries.filter((entry) => entry.start === entry.end);
    for (const [start, all] of Map.groupBy(marks, (mark) => mark.start)) {
      for (const inputs of slices(all.map((mark) => mark.input))) {
        const condition = `input in (${placesFor(inputs)}) and range_start = ${start} and range_end = ${start}`;
        await this.#delete("loads", condition, ...inputs);
      }
    }
    const now = micros(Date.now());
    await this.#append(
      "loads",
      entries.map((entry) => ({
        input: entry.input,
        range_start: entry.start,
        range_end: entry.end,
        load_id: BigInt(entry.loadId),
        digest: entry.digest,
        layout: entry.layout,
        origin: entry.origin,
        details: entry.details,
        row_count: entry.rows,
        duplicate_count: entry.duplicates,
        reject_count: entry.rejected,
        loaded_at: now,
      })),
    );
  }

  async addRejects(rejects: Omit<StoredReject, "id">[]): Promise<void> {
    await this.#append(
      "rejects",
      rejects.map((reject) => ({
        load_id: BigInt(reject.loadId),
        id: randomUUID(),
        origin: reject.origin,
        position: reject.position,
        element: reject.element,
        hook_row: reject.hookRow ?? null,
        envelope: reject.envelope ?? null,
        record_kind: reject.recordKind,
        replayable: reject.replayable,
        reason: reject.reason.replaceAll("\0", "\\0"),
        raw: reject.raw,
        received_at: micros(reject.receivedAt),
      })),
    );
  }

  async removeEntries(entries: LedgerEntry[]): Promise<void> {
    for (const some of slices(entries)) {
      const inputs = [...new Set(some.map((entry) => entry.input))];
      const starts = [...new Set(some.map((entry) => entry.start))];
      // The load ids say which they are. The rest lets the primary key find them.
      const inIndex = `input in (${placesFor(inputs)}) and range_start in (${starts.join()})`;
      await this.#delete("loads", `${inIndex} and ${ofLoads(some)} and ${IS_RANGE}`, ...inputs);
    }
  }

  async removeRejectsOf(entries: LedgerEntry[]): Promise<void> {
    for (const some of slices(entries)) await this.#delete("rejects", ofLoads(some));
  }

  /** Removes every range and reject. Marks stay. */
  async clear(): Promise<void> {
    await this.#delete("loads", IS_RANGE);
    await this.#delete("rejects", "true");
  }

  async removeRejects(rejects: StoredReject[]): Promise<void> {
    for (const some of slices(rejects)) {
      const ids = some.map((reject) => reject.id);
      await this.#delete("rejects", `${ofLoads(some)} and id in (${placesFor(ids)})`, ...ids);
    }
  }

  async addToCounts({ input, start }: LedgerEntry, change: Counts): Promise<void> {
    await this.#transaction.run(
      `update ${this.#destination.names.loads} set row_count = row_count + ${change.rows},
         duplicate_count = duplicate_count + ${change.duplicates}, reject_count = reject_count + (${change.rejected})
       where table_name = $1 and input = $2 and range_start = ${start} and ${IS_RANGE}`,
      [this.#destination.table, input],
    );
  }

  async #delete(table: OwnTable, condition: string, ...parameters: string[]): Promise<void> {
    const { names, table: name } = this.#destination;
    await this.#transaction.run(`delete from ${names[table]} where table_name = $1 and ${condition}`, [
      name,
      ...parameters,
    ]);
  }

  async #append<Table extends OwnTable>(table: Table, rows: OwnRow<Table>[]): Promise<void> {
    if (rows.length === 0) return;
    const destination = this.#destination;
    const columns = OWN_TABLES[table].columns.map((column) => destination.columnFor(column));
    const values = rows.map((row) => {
      const whole: Record<string, Value> = { ...row, format: LEDGER_FORMAT, table_name: destination.table };
      return columns.map(({ name }) => whole[name]);
    });
    const encoder = await createEncoder(destination.encoder, columns);
    await this.#transaction.append(table, columns, encoder.encode(rowsOf(columns, values)));
  }
}

const ofLoads = (loads: { loadId: string }[]): string =>
  `load_id in (${[...new Set(loads.map(({ loadId }) => BigInt(loadId)))].join()})`;

const micros = (milliseconds: number): number => Math.round(milliseconds * 1000);
