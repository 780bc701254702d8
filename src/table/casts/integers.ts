import type { ByteWriter } from "../byte-writer.ts";
import type { ColumnType } from "../types.ts";
import type { Int64Vector } from "../vector.ts";
import { plainDecimal } from "./decimals.ts";
import {
  convertEach,
  type FloatVector,
  type IntegerVector,
  isDigit,
  MINUS,
  OR_KEEP_TEXT,
  parseEach,
  type Problem,
  type Step,
  writeEach,
  ZERO,
} from "./step.ts";
import { highWord, nearest, quotient, remainder } from "./words.ts";

type IntegerType = "int32" | "int64" | "uint64";

const NOT_WHOLE = "is not a whole number. Load the field into a decimal or float64 column.";
const NOT_INTEGER = `is not an integer. ${OR_KEEP_TEXT}`;
const OUT_OF_RANGE = {
  int32: "is out of range for int32. Load the field into an int64 or decimal column.",
  int64: "is out of range for int64. Load the field into a uint64 or decimal column.",
  uint64: "is out of range for uint64. Load the field into an int64 or decimal column.",
};

/** The double nearest to an integer of any width. */
export const numberAt = ({ type, values }: IntegerVector, row: number): number =>
  type === "int32" ? values[row] : nearest(values, row, type === "uint64");

export const lowWordAt = ({ type, values }: IntegerVector, row: number): number =>
  values[type === "int32" ? row : 2 * row];

function store({ type, values }: IntegerVector, row: number, low: number, high: number): Problem | undefined {
  if (type === "int32") {
    values[row] = low;
    return high === low >> 31 ? undefined : OUT_OF_RANGE.int32;
  }
  values[2 * row] = low;
  values[2 * row + 1] = high;
  if (type === "int64") return high === (high | 0) ? undefined : OUT_OF_RANGE.int64;
  return high === high >>> 0 ? undefined : OUT_OF_RANGE.uint64;
}

export function integerToInteger(from: IntegerType, to: IntegerType): Step {
  if (from === "int32" || to === "int32") {
    return convertEach(to, (vector: IntegerVector, row, result) => {
      return store(result, row, lowWordAt(vector, row), Math.floor(numberAt(vector, row) / 2 ** 32));
    });
  }
  // Signed and unsigned agree wherever the top bit is clear, so the words are reused.
  return (vector, length, reject) => {
    const { nulls, values } = vector as Int64Vector;
    for (let row = 0; row < length; row++) if (values[2 * row + 1] < 0 && !nulls[row]) reject(row, OUT_OF_RANGE[to]);
    return { type: to, nulls, values };
  };
}

/** Also takes bool, as 0 and 1. */
export const floatToInteger = (to: IntegerType): Step =>
  convertEach(to, ({ values }: FloatVector, row, result) => {
    const value = values[row];
    return Number.isInteger(value) ? store(result, row, value | 0, Math.floor(value / 2 ** 32)) : NOT_WHOLE;
  });

function parseInteger(
  bytes: Buffer,
  start: number,
  end: number,
  result: IntegerVector,
  row: number,
): Problem | undefined {
  const negative = bytes[start] === MINUS;
  const first = negative ? start + 1 : start;
  let low = 0;
  let near = 0;
  let at = first;
  for (; at < end && isDigit(bytes[at]); at++) {
    low = (Math.imul(low, 10) + bytes[at] - ZERO) | 0;
    near = near * 10 + (bytes[at] - ZERO);
  }
  if (at === end && at > first) {
    if (negative) low = -low | 0;
    return store(result, row, low, highWord(low, negative ? -near : near));
  }
  // Rarer spellings, such as +1, 1.0 and 1e3.
  const plain = plainDecimal(bytes.toString("latin1", start, end));
  if (plain === undefined) return NOT_INTEGER;
  const [whole, fraction = ""] = plain.split(".");
  return /[1-9]/.test(fraction) ? NOT_WHOLE : parseInteger(Buffer.from(whole), 0, whole.length, result, row);
}

export const textToInteger = (to: IntegerType): Step => parseEach(to, parseInteger);

export const isInteger = (type: ColumnType): type is IntegerType => type in OUT_OF_RANGE;

function writeDigits(out: ByteWriter, value: number, fewest: number): void {
  let count = 1;
  for (let limit = 10; value >= limit; limit *= 10) count++;
  count = Math.max(count, fewest);
  out.reserve(count);
  for (let at = out.length + count - 1; at >= out.length; at--) {
    const tens = Math.floor(value / 10);
    out.bytes[at] = ZERO + value - 10 * tens;
    value = tens;
  }
  out.length += count;
}

export const integerToDigits = (to: "text" | "decimal" | "json"): Step =>
  writeEach(to, (vector: IntegerVector, row, out) => {
    const near = numberAt(vector, row);
    const low = lowWordAt(vector, row);
    if (near < 0) out.byte(MINUS);
    const ones = remainder(near < 0 ? -low : low, Math.abs(near), 1e9);
    const billions = quotient(Math.abs(near), ones, 1e9);
    if (billions > 0) writeDigits(out, billions, 1);
    writeDigits(out, ones, billions > 0 ? 9 : 1);
    return undefined;
  });
