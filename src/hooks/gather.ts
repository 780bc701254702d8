import { ByteWriter } from "../table/byte-writer.ts";
import { createVector, hasSpans, isWide, type SpanVector, type Vector } from "../table/vector.ts";

/** Cell `i` of the vector belongs in row `rows[i]`. */
export interface Piece {
  vector: Vector;
  rows: number[];
}

/** Row `i` of the result is row `picks[i]` of `base`, unless one of the pieces, of the same type, has that row. */
export function gather(base: Vector, picks: Int32Array, pieces: Piece[] = []): Vector {
  const result = createVector(base.type, picks.length);
  const kept = pieces.length > 0 ? picks.slice() : picks;
  for (const { rows } of pieces) for (const row of rows) kept[row] = -1;
  // Spans can point into only one buffer.
  const writer = pieces.length > 0 ? new ByteWriter() : undefined;
  const copy = copier(base, result, writer);
  for (let row = 0; row < kept.length; row++) if (kept[row] >= 0) copy(kept[row], row);
  for (const { vector, rows } of pieces) {
    const copyNew = copier(vector, result, writer);
    rows.forEach((row, index) => copyNew(index, row));
  }
  if (hasSpans(result)) result.bytes = writer?.written() ?? (base as SpanVector).bytes;
  return result;
}

function copier(source: Vector, target: Vector, writer: ByteWriter | undefined): (from: number, to: number) => void {
  if (hasSpans(source)) {
    const { nulls, starts, ends } = target as SpanVector;
    return (from, to) => {
      nulls[to] = source.nulls[from];
      starts[to] = writer?.length ?? source.starts[from];
      if (!nulls[to]) writer?.span(source.bytes, source.starts[from], source.ends[from]);
      ends[to] = writer?.length ?? source.ends[from];
    };
  }
  const { nulls, values } = target as Exclude<Vector, SpanVector>;
  const width = isWide(source.type) ? 2 : 1;
  return (from, to) => {
    nulls[to] = source.nulls[from];
    for (let word = 0; word < width; word++) values[width * to + word] = source.values[width * from + word];
  };
}
