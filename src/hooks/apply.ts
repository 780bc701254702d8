import { isOtherElement } from "../engine/replayed.ts";
import { createShaper, type HookEffects, type Payload } from "../engine/shape.ts";
import type { DecoderRecipe } from "../sources/decoders.ts";
import type { Batch } from "../table/batch.ts";
import type { Mapping } from "../table/plan.ts";
import { type Chain, runChain } from "./chain.ts";
import { constantColumn, hookColumn, lenient, type Returned, rowIdColumn } from "./column.ts";
import { gather } from "./gather.ts";
import { Given, isShown, ORIGIN, type TracedRow } from "./given.ts";

/** How records become the rows that hooks get. It is plain data. */
export interface HookRecipe {
  decoder: DecoderRecipe;
  mappings: Mapping[];
  /** For each mapping. Hooks fill only `data` columns; a `key` is one that `dedup` needs. */
  roles: ("data" | "key" | "constant" | "row id")[];
}

/** Rows after hooks, as plain data. */
export interface HookedRows extends Omit<Batch, "sourceOf"> {
  effects: HookEffects;
  /** Which of the decoder's batches they come from. */
  batch: number;
  /** For each row, its row in that batch, or -1 for one that a hook made from nothing. */
  origins: Int32Array;
  /** For each row, which of the rows with that origin it is, and how many there are: none if no hook saw it. */
  ordinals: Uint32Array;
  siblings: Uint32Array;
}

export async function createApplier({ decoder, mappings, roles }: HookRecipe, chain: Chain) {
  const shape = await createShaper(decoder, mappings.map(lenient));
  const names = mappings.map(({ column }) => column.name);
  const makers = roles.map((role, index) =>
    role === "constant"
      ? constantColumn(index)
      : role === "row id"
        ? rowIdColumn(index)
        : hookColumn(mappings[index], index),
  );
  const withRole = (...wanted: HookRecipe["roles"]) =>
    [...roles.keys()].filter((index) => wanted.includes(roles[index]));
  const defaulted = withRole("data").filter((index) => mappings[index].column.hasDefault);
  const optional = withRole("data").filter(
    (index) => mappings[index].source === "$hook" && mappings[index].column.nullable,
  );
  const owned = withRole("constant", "row id").filter((index) => isShown(mappings[index]));

  async function applyTo(batch: Batch, payload: Payload, index: number): Promise<HookedRows[]> {
    const { good = [], faulty = [] } = Object.groupBy(batch.records.keys(), (row) =>
      isOtherElement(payload, batch, row) ? "other" : batch.faults.has(row) ? "faulty" : "good",
    );
    const given = new Given(batch, mappings, good);
    const rows: TracedRow[] = [];
    const records: number[] = [];
    // A replay takes one record at a time, so that whatever a hook returns is known to be that record's.
    const calls = payload.wanted
      ? Map.groupBy(given.rows, (_, at) => batch.records[good[at]])
      : [[batch.records[0], given.rows] as const];
    for (const [record, some] of calls) {
      for (const row of await runChain(chain, some, names, payload)) {
        rows.push(row);
        records.push(record);
      }
    }
    const origins = Int32Array.from(rows, (row) => row[ORIGIN]?.rowIn(given) ?? -1);
    // The first count is of the rows with no origin.
    const counts = new Uint32Array(batch.length + 1);
    const ordinals = Uint32Array.from(origins, (origin) => counts[origin + 1]++);
    const isReshaped = counts[0] > 0 || good.some((row) => counts[row + 1] !== 1);

    function assemble(members: number[], unset: number[]): HookedRows {
      const returned: Returned = {
        given,
        rows: members.map((row) => rows[row]),
        origins: Int32Array.from(members, (row) => origins[row]),
        ordinals: Uint32Array.from(members, (row) => ordinals[row]),
        faults: new Map(),
        changed: new Set(),
      };
      const isUnset = (column: number) => returned.rows.every((row) => row[names[column]] === undefined);
      const omitted = [...new Set([...unset, ...optional.filter(isUnset)])];
      const blank = (column: number) => ({
        ...constantColumn(column)(returned),
        nulls: new Uint8Array(members.length).fill(1),
      });
      return {
        batch: index,
        length: members.length,
        vectors: makers.map((make, column) => (omitted.includes(column) ? blank(column) : make(returned))),
        faults: returned.faults,
        records: Uint32Array.from(members, (row) => (origins[row] < 0 ? records[row] : batch.records[origins[row]])),
        warnings: [...batch.warnings, ...owned.flatMap((column) => overruled(returned, names[column], column))],
        origins: returned.origins,
        ordinals: returned.ordinals,
        siblings: Uint32Array.from(returned.origins, (origin) => counts[origin + 1]),
        effects: { omitted, changed: [...returned.changed, ...omitted], isReshaped },
      };
    }

    return given.sealed(() => {
      // A database uses a column's default only where the column is not named, so such rows go apart.
      const unsetIn = (row: number) => defaulted.filter((column) => rows[row][names[column]] === undefined);
      const groups = defaulted.length > 0 ? [...Map.groupBy(rows.keys(), (row) => unsetIn(row).join()).values()] : [];
      const made =
        groups.length > 0
          ? groups.map((members) => assemble(members, unsetIn(members[0])))
          : [assemble([...rows.keys()], [])];
      return faulty.length > 0 ? [...made, unseen(batch, index, faulty)] : made;
    });
  }

  return async (payload: Payload): Promise<HookedRows[]> => {
    const all: HookedRows[] = [];
    let index = 0;
    for (const batch of shape(payload)) all.push(...(await applyTo(batch, payload, index++)));
    return all;
  };
}

function overruled({ given, rows, origins }: Returned, name: string, column: number): string[] {
  const isChanged = (row: TracedRow, at: number) =>
    origins[at] >= 0 && row[name] !== undefined && !given.isUnchanged(row[name], column, origins[at]);
  return rows.some(isChanged) ? [`A hook changed "${name}", which dlt fills, so that change is not stored.`] : [];
}

/** The rows that had a fault before any hook could see them. */
function unseen({ vectors, faults, records }: Batch, batch: number, rows: number[]): HookedRows {
  const origins = Int32Array.from(rows);
  return {
    batch,
    length: rows.length,
    vectors: vectors.map((vector) => gather(vector, origins)),
    faults: new Map(rows.map((row, at) => [at, faults.get(row)!])),
    records: Uint32Array.from(rows, (row) => records[row]),
    warnings: [],
    origins,
    ordinals: new Uint32Array(rows.length),
    siblings: new Uint32Array(rows.length),
    effects: { omitted: [], changed: [], isReshaped: false },
  };
}
