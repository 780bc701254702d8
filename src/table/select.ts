import type { Rows } from "./batch.ts";
import { hasSpans, isWide, type Vector } from "./vector.ts";

/** A copy without the given rows, which are in order. Spans still point at the same bytes. */
export function withoutRows({ length, vectors }: Rows, dropped: number[]): Rows {
  if (dropped.length === 0) return { length, vectors };
  const closeUp = <Array extends Uint8Array | Int32Array | Uint32Array | Float32Array | Float64Array>(
    array: Array,
    width = 1,
  ): Array => {
    const copy = array.slice(0, length * width) as Array;
    dropped.forEach((row, index) => {
      copy.copyWithin((row - index) * width, (row + 1) * width, (dropped[index + 1] ?? length) * width);
    });
    return copy;
  };
  const select = (vector: Vector): Vector => {
    const nulls = closeUp(vector.nulls);
    if (hasSpans(vector)) return { ...vector, nulls, starts: closeUp(vector.starts), ends: closeUp(vector.ends) };
    return { ...vector, nulls, values: closeUp(vector.values, isWide(vector.type) ? 2 : 1) } as Vector;
  };
  return { length: length - dropped.length, vectors: vectors.map(select) };
}

/** Where the rows that `withoutRows` kept were before. Both lists are in order. */
export function formerRows(rows: number[], dropped: number[]): number[] {
  let passed = 0;
  return rows.map((row) => {
    while (dropped[passed] <= row + passed) passed++;
    return row + passed;
  });
}
