import { ByteWriter } from "../byte-writer.ts";
import type { ColumnType } from "../types.ts";
import { createVector, type SpanVector, type Vector, type VectorOf } from "../vector.ts";

export type IntegerVector = VectorOf<"int32" | "int64">;
export type FloatVector = VectorOf<"float32" | "float64">;

/** What is wrong with a value and what to do, worded to follow the value: "is not a number. Declare…". */
export type Problem = string;
type Reject = (row: number, problem: Problem) => void;

/** One stage of a cast. It never modifies its input, and may return it. */
export type Step = (vector: Vector, length: number, reject: Reject) => Vector;

export const OR_KEEP_TEXT = "Correct it at the source, or load the field into a text column.";
export const NOT_A_NUMBER = `is not a number. ${OR_KEEP_TEXT}`;

export const ZERO = 0x30;
export const PLUS = 0x2b;
export const MINUS = 0x2d;
export const DOT = 0x2e;
export const SPACE = 0x20;

export const isDigit = (byte: number): boolean => byte >= ZERO && byte <= ZERO + 9;
const isSpace = (byte: number): boolean => byte <= SPACE && (byte === SPACE || (byte >= 9 && byte <= 13));

export const chain =
  (...steps: Step[]): Step =>
  (vector, length, reject) =>
    steps.reduce((result, step) => step(result, length, reject), vector);

/** A step that looks at each value that is not NULL. */
export function checkEach<Input extends Vector>(check: (vector: Input, row: number) => Problem | undefined): Step {
  return (vector, length, reject) => {
    for (let row = 0; row < length; row++) {
      const problem = vector.nulls[row] ? undefined : check(vector as Input, row);
      if (problem !== undefined) reject(row, problem);
    }
    return vector;
  };
}

/** A step that fills a new vector from each value that is not NULL. A row with a problem becomes NULL. */
export function convertEach<Input extends Vector, Type extends ColumnType>(
  type: Type,
  convert: (vector: Input, row: number, result: VectorOf<Type>) => Problem | undefined,
): Step {
  return (vector, length, reject) => {
    const result = createVector(type, length);
    const { nulls } = result as Vector;
    nulls.set(vector.nulls.subarray(0, length));
    for (let row = 0; row < length; row++) {
      const problem = nulls[row] ? undefined : convert(vector as Input, row, result);
      if (problem === undefined) continue;
      nulls[row] = 1;
      reject(row, problem);
    }
    return result;
  };
}

export type Parse<Result> = (
  bytes: Buffer,
  start: number,
  end: number,
  result: Result,
  row: number,
) => Problem | undefined;

/** Parses a row's text without its surrounding spaces. Where nothing is left, the row is NULL. */
export function parseRow<Result>(
  vector: SpanVector,
  row: number,
  parse: Parse<Result>,
  result: Result,
  reject: Reject,
): void {
  const { bytes } = vector;
  let start = vector.starts[row];
  let end = vector.nulls[row] ? start : vector.ends[row];
  while (start < end && isSpace(bytes[start])) start++;
  while (start < end && isSpace(bytes[end - 1])) end--;
  if (start < end) {
    const problem = parse(bytes, start, end, result, row);
    if (problem === undefined) return;
    reject(row, problem);
  }
  (result as Vector).nulls[row] = 1;
}

export function parseEach<Type extends ColumnType>(type: Type, parse: Parse<VectorOf<Type>>): Step {
  return (vector, length, reject) => {
    const result = createVector(type, length);
    for (let row = 0; row < length; row++) parseRow(vector as SpanVector, row, parse, result, reject);
    return result;
  };
}

/** A step that writes new bytes for each value that is not NULL. */
export function writeEach<Input extends Vector>(
  type: SpanVector["type"],
  write: (vector: Input, row: number, out: ByteWriter) => Problem | undefined,
): Step {
  return (vector, length, reject) => {
    const out = new ByteWriter();
    const step = convertEach(type, (input: Input, row, { starts, ends }) => {
      starts[row] = out.length;
      const problem = write(input, row, out);
      ends[row] = out.length;
      return problem;
    });
    return { ...step(vector, length, reject), bytes: out.written() };
  };
}

/** Calls the same spans by another type. */
export const retype =
  (type: SpanVector["type"]): Step =>
  (vector) => ({ ...(vector as SpanVector), type });

const trimSpans = parseEach("text", (_bytes, start, end, { starts, ends }, row) => {
  starts[row] = start;
  ends[row] = end;
  return undefined;
});

/** Text without its surrounding spaces, and NULL where nothing is left. */
export const trim: Step = (vector, length, reject) => ({
  ...trimSpans(vector, length, reject),
  bytes: (vector as SpanVector).bytes,
});

export const emptyToNull: Step = (vector, length) => {
  const { starts, ends } = vector as SpanVector;
  let { nulls } = vector;
  for (let row = 0; row < length; row++) {
    if (nulls[row] || starts[row] !== ends[row]) continue;
    if (nulls === vector.nulls) nulls = nulls.slice();
    nulls[row] = 1;
  }
  return nulls === vector.nulls ? vector : { ...vector, nulls };
};
