import type { Rows } from "../../table/batch.ts";
import type { TableColumn } from "../../table/types.ts";
import { hasSpans, type SpanVector, type Vector } from "../../table/vector.ts";
import type { Chunk, Encoder } from "../destination.ts";
import { checkColumn } from "./check.ts";
import { ENTRY_WORDS, INLINE_BYTES, SLICE_ROWS, STRING_WORDS, sliceCount, validityBytes } from "./layout.ts";

export const encoderFor = (columns: TableColumn[]): Encoder => ({
  check: (rows, faults) =>
    columns.forEach((column, index) => checkColumn(column, rows.vectors[index], rows.length, faults)),
  encode,
});

/** Rows `from` up to `to` of one column, and where they go in the buffer. */
interface Part {
  vector: Vector;
  from: number;
  to: number;
  values: number;
  valuesEnd: number;
  validity: number;
  heap: number;
  heapEnd: number;
}

/** A string of at least this length is worth a native call. */
const LONG_COPY = 96;

const aligned = (offset: number): number => 8 * Math.ceil(offset / 8);

function encode(rows: Rows): Chunk {
  const { parts, size } = layOut(rows);
  const buffer = new ArrayBuffer(size);
  const bytes = Buffer.from(buffer);
  const words = new Int32Array(buffer);
  parts.forEach((part, index) => {
    const { vector, from, to, values, valuesEnd, validity, heap, heapEnd } = part;
    words.set([values, valuesEnd, validity, heap, heapEnd], index * ENTRY_WORDS);
    if (validity !== 0) writeValidity(part, bytes);
    if (hasSpans(vector)) {
      writeStrings(vector, part, bytes);
    } else if (vector.type === "duration") {
      writeIntervals(vector.values, part, words);
    } else {
      const width = widthOf(vector);
      const { buffer: source, byteOffset } = vector.values;
      bytes.set(new Uint8Array(source, byteOffset + from * width, (to - from) * width), values);
    }
  });
  return { rows: rows.length, buffers: [buffer] };
}

function layOut({ length, vectors }: Rows): { parts: Part[]; size: number } {
  const parts: Part[] = [];
  let size = aligned(4 * ENTRY_WORDS * sliceCount(length) * vectors.length);
  for (let from = 0; from < length; from += SLICE_ROWS) {
    const to = Math.min(from + SLICE_ROWS, length);
    for (const vector of vectors) {
      const valuesEnd = size + (to - from) * widthOf(vector);
      const validity = vector.nulls.subarray(from, to).includes(1) ? aligned(valuesEnd) : 0;
      const heap = validity === 0 ? valuesEnd : validity + validityBytes(to - from);
      const heapEnd = heap + (hasSpans(vector) ? heapBytes(vector, from, to) : 0);
      parts.push({ vector, from, to, values: size, valuesEnd, validity, heap, heapEnd });
      size = aligned(heapEnd);
    }
  }
  return { parts, size };
}

function widthOf(vector: Vector): number {
  if (hasSpans(vector)) return 4 * STRING_WORDS;
  switch (vector.type) {
    case "bool":
      return 1;
    case "int32":
    case "date":
    case "float32":
      return 4;
    case "duration":
      return 16;
    default:
      return 8;
  }
}

function heapBytes({ nulls, starts, ends }: SpanVector, from: number, to: number): number {
  let total = 0;
  for (let row = from; row < to; row++) {
    const length = ends[row] - starts[row];
    if (length > INLINE_BYTES && nulls[row] === 0) total += length;
  }
  return total;
}

function writeValidity({ vector: { nulls }, from, to, validity, heap }: Part, bytes: Buffer): void {
  bytes.fill(0xff, validity, heap);
  for (let row = 0; row < to - from; row++) bytes[validity + (row >> 3)] ^= nulls[from + row] << (row & 7);
}

/** An interval is months, days and microseconds. A duration is all microseconds. */
function writeIntervals(micros: Int32Array, { from, to, values }: Part, words: Int32Array): void {
  for (let row = from, at = values / 4; row < to; row++, at += 4) {
    words[at + 2] = micros[2 * row];
    words[at + 3] = micros[2 * row + 1];
  }
}

function writeStrings(vector: SpanVector, { from, to, values, heap }: Part, target: Buffer): void {
  const { nulls, bytes, starts, ends } = vector;
  const input = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const output = new DataView(target.buffer);
  let free = heap;
  for (let row = from, at = values; row < to; row++, at += 4 * STRING_WORDS) {
    if (nulls[row] === 1) continue;
    let start = starts[row];
    const end = ends[row];
    const length = end - start;
    let next = at + 4;
    output.setUint32(at, length, true);
    if (length > INLINE_BYTES) {
      output.setInt32(at + 4, input.getInt32(start, true), true);
      output.setUint32(at + 8, free - heap, true);
      next = free;
      free += length;
    }
    if (length >= LONG_COPY) {
      bytes.copy(target, next, start, end);
    } else {
      for (; start + 4 <= end; start += 4, next += 4) output.setInt32(next, input.getInt32(start, true), true);
      while (start < end) target[next++] = bytes[start++];
    }
  }
}
