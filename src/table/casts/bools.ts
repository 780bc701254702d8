import { numberAt } from "./integers.ts";
import { convertEach, type IntegerVector, OR_KEEP_TEXT, parseEach } from "./step.ts";
import { Cursor, namesOf } from "./cursor.ts";

/** False and true in turn. */
const WORDS = namesOf("false", "true", "no", "yes", "off", "on", "f", "t", "n", "y", "0", "1");
const NOT_A_BOOL = `is neither true nor false. ${OR_KEEP_TEXT}`;
const NOT_A_BIT = "is neither 0 nor 1. Load the field into an integer column.";

const cursor = new Cursor();

export const textToBool = parseEach("bool", (bytes, start, end, { values }, row) => {
  cursor.open(bytes, start, end);
  values[row] = cursor.name(WORDS) & 1;
  return cursor.finished() ? undefined : NOT_A_BOOL;
});

export const integerToBool = convertEach("bool", (vector: IntegerVector, row, { values }) => {
  const value = numberAt(vector, row);
  values[row] = value;
  return value === 0 || value === 1 ? undefined : NOT_A_BIT;
});
