// Turns one column of the rows that hooks returned into a vector.
import { hash } from "node:crypto";
import { DltError } from "../errors.ts";
import type { Faults } from "../table/batch.ts";
import { type Cast, compileCast } from "../table/casts/index.ts";
import type { Mapping } from "../table/plan.ts";
import { textAt } from "../table/render.ts";
import type { ColumnType } from "../table/types.ts";
import { type Value, vectorOf } from "../table/values.ts";
import type { Vector } from "../table/vector.ts";
import { cellOf } from "./cells.ts";
import { gather, type Piece } from "./gather.ts";
import type { Given, TracedRow } from "./given.ts";

/** Rows that hooks returned, each with the row of the given batch that it comes from, or -1. */
export interface Returned {
  given: Given;
  rows: TracedRow[];
  origins: Int32Array;
  /** For each row, how many before it have the same origin. */
  ordinals: Uint32Array;
  faults: Faults;
  /** The columns in which a hook has changed a value. */
  changed: Set<number>;
}

export type ColumnMaker = (returned: Returned) => Vector;

/** Hooks get a value that is missing, too long or out of range, so that they can mend it. */
export const lenient = (mapping: Mapping): Mapping => ({
  ...mapping,
  column: { ...mapping.column, nullable: true, range: undefined, maxLength: undefined, labels: undefined },
});

/** Keeps the cells that hooks left alone, and casts the others. */
export function hookColumn(mapping: Mapping, index: number): ColumnMaker {
  const { column } = mapping;
  const limit = compileCast({ from: column.type, column: { ...column, precision: undefined, scale: undefined } });
  const casts = new Map<ColumnType, Cast>();

  function piece(type: ColumnType, rows: number[], values: Value[], faults: Faults): Piece {
    const own: Faults = new Map();
    if (!casts.has(type)) casts.set(type, castFrom(type, mapping));
    const vector = casts.get(type)!(vectorOf(type, values), values.length, own);
    for (const [at, reason] of own) if (!faults.has(rows[at])) faults.set(rows[at], reason);
    return { vector, rows };
  }

  return (returned) => {
    const { given, rows, origins, faults } = returned;
    const changed = changedRows(returned, column.name, index);
    const groups = new Map<ColumnType, { rows: number[]; values: Value[] }>();
    for (const row of changed) {
      let cell = cellOf(rows[row][column.name], column.type);
      if ("problem" in cell) {
        if (!faults.has(row)) faults.set(row, `Column "${column.name}": a hook gave it ${cell.problem}.`);
        cell = { type: column.type, value: null };
      }
      let group = groups.get(cell.type);
      if (!group) groups.set(cell.type, (group = { rows: [], values: [] }));
      group.rows.push(row);
      group.values.push(cell.value);
    }
    const pieces = [...groups].map(([type, group]) => piece(type, group.rows, group.values, faults));
    return limit(gather(given.vectors[index], origins, pieces), rows.length, faults);
  };
}

function changedRows({ given, rows, origins, changed }: Returned, name: string, index: number): number[] {
  const found: number[] = [];
  for (let row = 0; row < rows.length; row++) {
    if (origins[row] < 0 || !given.isUnchanged(rows[row][name], index, origins[row])) found.push(row);
  }
  if (found.length > 0) changed.add(index);
  return found;
}

function castFrom(from: ColumnType, mapping: Mapping): Cast {
  // A declared format says how to read text and numbers, and a Date needs none.
  const declared = from === "timestamp" || from === mapping.column.type ? undefined : mapping.declared;
  try {
    return compileCast({ ...lenient(mapping), from, declared });
  } catch (error) {
    if (!(error instanceof DltError)) throw error;
    return (_vector, length, faults) => {
      for (let row = 0; row < length; row++) faults.set(row, `${error.message} The value is from a hook.`);
      return vectorOf(mapping.column.type, new Array<Value>(length).fill(null));
    };
  }
}

/** A column that ties a row to its range. It is the same for all of a batch, whatever a hook does to it. */
export const constantColumn =
  (index: number): ColumnMaker =>
  ({ given, origins }) =>
    gather(given.vectors[index], new Int32Array(origins.length));

/** A row keeps its id, and one that a hook added gets its own, which a reload gives again. */
export const rowIdColumn =
  (index: number): ColumnMaker =>
  ({ given, origins, ordinals }) => {
    const ids = given.vectors[index];
    const rows = [...origins.keys()].filter((row) => origins[row] < 0 || ordinals[row] > 0);
    const added = rows.map((row) =>
      hash("sha256", `${textAt(ids, Math.max(origins[row], 0))}/${origins[row] < 0}/${ordinals[row]}`).replace(
        /^(.{8})(.{4})(.{3})(.{3})(.{12}).*/,
        "$1-$2-8$3-8$4-$5",
      ),
    );
    return gather(ids, origins, rows.length > 0 ? [{ vector: vectorOf(ids.type, added), rows }] : []);
  };
