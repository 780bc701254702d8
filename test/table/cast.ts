import fc from "fast-check";
import { expect } from "vitest";
import { compileCast } from "../../src/table/casts/index.ts";
import { textAt } from "../../src/table/render.ts";
import { valueAt, vectorOf } from "../../src/table/values.ts";

export const columnOf = (type, rest = {}) => ({
  name: "c",
  type,
  native: type,
  nullable: true,
  hasDefault: false,
  generated: false,
  ...rest,
});

/** Casts one value. `to` is a column's type or the column; a fault comes back as `{ reason }`. */
function castWith(read, from, to, value, declared) {
  const column = typeof to === "string" ? columnOf(to) : to;
  const cast = compileCast({ from, column, declared: declared && { type: column.type, ...declared } });
  const faults = new Map();
  const result = cast(vectorOf(from, [null, value]), 2, faults);
  expect(result.type).toBe(column.type);
  expect(result.nulls[0]).toBe(1);
  return faults.has(1) ? { reason: faults.get(1) } : read(result, 1);
}

export const castValue = (from, to, value, declared?) => castWith(valueAt, from, to, value, declared);
export const castText = (from, to, value, declared?) => castWith(textAt, from, to, value, declared);

export const fault = (words = "") => ({ reason: expect.stringContaining(words) });

export const holds = (property) => fc.assert(property, { seed: 7, numRuns: Number(process.env.RUNS ?? 400) });
