import { setMicros } from "../table/casts/words.ts";
import type {
  BoolVector,
  Float32Vector,
  Float64Vector,
  Int32Vector,
  Int64Vector,
  SpanVector,
} from "../table/vector.ts";
import type { Cursor, ValueReader } from "./cursor.ts";
import { literal } from "./json-text.ts";
import type { ScalarKind } from "./plan.ts";

const TRUE = literal("true");
const FALSE = literal("false");

interface Scalar {
  /** Writes the value as JSON. */
  json: ValueReader;
  /** Makes a reader that stores the value in the cursor's row of a vector. */
  store(column: number): ValueReader;
  /** Its zero value as JSON. */
  zero: string;
}

function storeInt32(cursor: Cursor, column: number, value: number): void {
  const vector = cursor.vectors[column] as Int32Vector;
  vector.nulls[cursor.row] = 0;
  vector.values[cursor.row] = value;
}

function storeWords(cursor: Cursor, column: number, low: number, high: number): void {
  const { nulls, values } = cursor.vectors[column] as Int64Vector;
  nulls[cursor.row] = 0;
  values[2 * cursor.row] = low;
  values[2 * cursor.row + 1] = high;
}

export function storeSpan(cursor: Cursor, column: number, start: number, stop: number): void {
  const { nulls, starts, ends } = cursor.vectors[column] as SpanVector;
  nulls[cursor.row] = 0;
  starts[cursor.row] = start;
  ends[cursor.row] = stop;
}

/** Stores whole seconds and nanoseconds as microseconds, and the digits that those leave over. */
export function storeTime(cursor: Cursor, column: number, nanosColumn: number, seconds: number, nanos: number): void {
  const micros = (nanos / 1000) | 0;
  if (column >= 0) {
    const { nulls, values } = cursor.vectors[column] as Int64Vector;
    nulls[cursor.row] = 0;
    setMicros(values, cursor.row, seconds, micros);
  }
  if (nanosColumn >= 0) storeInt32(cursor, nanosColumn, nanos - 1000 * micros);
}

const varint64 = (signed: boolean): Scalar => ({
  json(cursor, at, end) {
    at = cursor.varint(at, end);
    cursor.json.wide(cursor.low, cursor.high, signed);
    return at;
  },
  store: (column) => (cursor, at, end) => {
    at = cursor.varint(at, end);
    storeWords(cursor, column, cursor.low, cursor.high);
    return at;
  },
  zero: '"0"',
});

const fixed64 = (signed: boolean): Scalar => ({
  json(cursor, at, end) {
    const next = cursor.fixed(8, at, end);
    cursor.json.wide(cursor.view.getInt32(at, true), cursor.view.getInt32(at + 4, true), signed);
    return next;
  },
  store: (column) => (cursor, at, end) => {
    const next = cursor.fixed(8, at, end);
    storeWords(cursor, column, cursor.view.getInt32(at, true), cursor.view.getInt32(at + 4, true));
    return next;
  },
  zero: '"0"',
});

function read32(cursor: Cursor, encoding: "varint" | "zigzag" | "fixed", at: number, end: number): number {
  if (encoding === "varint") return cursor.varint32(at, end);
  if (encoding === "zigzag") return cursor.zigzag32(at, end);
  const next = cursor.fixed(4, at, end);
  cursor.low = cursor.view.getInt32(at, true);
  return next;
}

const integer32 = (encoding: "varint" | "zigzag" | "fixed", signed: boolean): Scalar => ({
  json(cursor, at, end) {
    at = read32(cursor, encoding, at, end);
    cursor.json.integer(signed ? cursor.low : cursor.low >>> 0);
    return at;
  },
  store: (column) => (cursor, at, end) => {
    at = read32(cursor, encoding, at, end);
    if (signed) storeInt32(cursor, column, cursor.low);
    else storeWords(cursor, column, cursor.low, 0);
    return at;
  },
  zero: "0",
});

/** Each scalar type, on its way into JSON and into a column. */
export const SCALARS: Record<ScalarKind, Scalar> = {
  int32: integer32("varint", true),
  uint32: integer32("varint", false),
  sint32: integer32("zigzag", true),
  sfixed32: integer32("fixed", true),
  fixed32: integer32("fixed", false),
  int64: varint64(true),
  uint64: varint64(false),
  sfixed64: fixed64(true),
  fixed64: fixed64(false),
  sint64: {
    json(cursor, at, end) {
      at = cursor.zigzag64(at, end);
      cursor.json.wide(cursor.low, cursor.high, true);
      return at;
    },
    store: (column) => (cursor, at, end) => {
      at = cursor.zigzag64(at, end);
      storeWords(cursor, column, cursor.low, cursor.high);
      return at;
    },
    zero: '"0"',
  },
  bool: {
    json(cursor, at, end) {
      at = cursor.varint(at, end);
      cursor.json.put((cursor.low | cursor.high) === 0 ? FALSE : TRUE);
      return at;
    },
    store: (column) => (cursor, at, end) => {
      at = cursor.varint(at, end);
      const vector = cursor.vectors[column] as BoolVector;
      vector.nulls[cursor.row] = 0;
      vector.values[cursor.row] = (cursor.low | cursor.high) === 0 ? 0 : 1;
      return at;
    },
    zero: "false",
  },
  float: {
    json(cursor, at, end) {
      const next = cursor.fixed(4, at, end);
      cursor.json.float(cursor.view.getFloat32(at, true));
      return next;
    },
    store: (column) => (cursor, at, end) => {
      const next = cursor.fixed(4, at, end);
      const vector = cursor.vectors[column] as Float32Vector;
      vector.nulls[cursor.row] = 0;
      vector.values[cursor.row] = cursor.view.getFloat32(at, true);
      return next;
    },
    zero: "0",
  },
  double: {
    json(cursor, at, end) {
      const next = cursor.fixed(8, at, end);
      cursor.json.double(cursor.view.getFloat64(at, true));
      return next;
    },
    store: (column) => (cursor, at, end) => {
      const next = cursor.fixed(8, at, end);
      const vector = cursor.vectors[column] as Float64Vector;
      vector.nulls[cursor.row] = 0;
      vector.values[cursor.row] = cursor.view.getFloat64(at, true);
      return next;
    },
    zero: "0",
  },
  string: {
    json(cursor, at, end) {
      at = cursor.delimited(at, end);
      if (!cursor.json.string(cursor.view, cursor.start, at)) cursor.checkText(cursor.start, at);
      return at;
    },
    store: (column) => (cursor, at, end) => {
      at = cursor.delimited(at, end);
      cursor.checkText(cursor.start, at);
      storeSpan(cursor, column, cursor.start, at);
      return at;
    },
    zero: '""',
  },
  bytes: {
    json(cursor, at, end) {
      at = cursor.delimited(at, end);
      cursor.json.base64(cursor.bytes, cursor.start, at);
      return at;
    },
    store: (column) => (cursor, at, end) => {
      at = cursor.delimited(at, end);
      storeSpan(cursor, column, cursor.start, at);
      return at;
    },
    zero: '""',
  },
};
