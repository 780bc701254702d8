import type { TableColumn } from "../types.ts";
import type { Int64Vector, SpanVector } from "../vector.ts";
import { fitDecimal } from "./decimals.ts";
import { isInteger, numberAt } from "./integers.ts";
import { checkEach, convertEach, emptyToNull, type IntegerVector, type Step } from "./step.ts";
import { nearest, quotient, remainder, setMicros } from "./words.ts";

const WIDEN = "Widen the column, then replay the rejects.";
const LABELS_SHOWN = 8;

/** The steps that hold values of the column's type against its limits. */
export function limitsOf(column: TableColumn, exact: boolean): Step[] {
  const { type, native, range, maxLength, precision, scale, labels } = column;
  const steps: Step[] = [];
  if (range && isInteger(type)) steps.push(withinRange(range, native));
  if (maxLength !== undefined && (type === "text" || type === "bytes")) steps.push(withinLength(maxLength, native));
  if (labels && type === "text") steps.push(...(labels.includes("") ? [] : [emptyToNull]), amongLabels(labels, native));
  if (type === "decimal" && precision !== undefined) {
    const tooFine = exact ? `has more decimal places than ${native} keeps. ${WIDEN}` : undefined;
    steps.push(fitDecimal({ precision, scale: scale ?? 0, tooLarge: `is too large for ${native}. ${WIDEN}`, tooFine }));
  }
  if (roundsMicros(column)) steps.push(roundMicros(type as Int64Vector["type"], 10 ** (6 - (scale ?? 6))));
  if (!column.nullable) steps.push(notNull);
  return steps;
}

export const roundsMicros = ({ type, scale = 6 }: TableColumn): boolean =>
  scale < 6 && (type === "time" || type === "timestamp" || type === "duration");

function withinRange([min, max]: [number, number], native: string): Step {
  const problem = `is out of range for ${native} (${min} to ${max}). ${WIDEN}`;
  return checkEach((vector: IntegerVector, row) => {
    const value = numberAt(vector, row);
    return value < min || value > max ? problem : undefined;
  });
}

function withinLength(maxLength: number, native: string): Step {
  const problem = `is too long for ${native}, which holds ${maxLength}. ${WIDEN}`;
  return checkEach(({ type, bytes, starts, ends }: SpanVector, row) => {
    let length = ends[row] - starts[row];
    // A UTF-8 continuation byte is no character of its own.
    for (let at = starts[row]; type === "text" && length > maxLength && at < ends[row]; at++) {
      if ((bytes[at] & 0xc0) === 0x80) length--;
    }
    return length > maxLength ? problem : undefined;
  });
}

function amongLabels(labels: string[], native: string): Step {
  const shown = labels.slice(0, LABELS_SHOWN).join(", ") + (labels.length > LABELS_SHOWN ? ", …" : "");
  const problem = `is not a value of ${native} (${shown}). Add it to the type, then replay the rejects.`;
  const byLength = Map.groupBy(
    labels.map((label) => Buffer.from(label)),
    ({ length }) => length,
  );
  return checkEach(({ bytes, starts, ends }: SpanVector, row) => {
    for (const label of byLength.get(ends[row] - starts[row]) ?? []) {
      let same = 0;
      while (same < label.length && label[same] === bytes[starts[row] + same]) same++;
      if (same === label.length) return undefined;
    }
    return problem;
  });
}

/** Rounds to a multiple of `unit` microseconds, halves upwards. */
const roundMicros = (type: Int64Vector["type"], unit: number): Step =>
  convertEach(type, ({ values }: Int64Vector, row, result) => {
    const near = nearest(values, row);
    const micros = remainder(values[2 * row], near, 1e6);
    setMicros(result.values, row, quotient(near, micros, 1e6), Math.round(micros / unit) * unit);
    return undefined;
  });

const NO_VALUE = "gives no value, and the column is NOT NULL. Allow NULL there, then replay the rejects.";

const notNull: Step = (vector, length, reject) => {
  const nulls = vector.nulls.subarray(0, length);
  for (let row = nulls.indexOf(1); row >= 0; row = nulls.indexOf(1, row + 1)) reject(row, NO_VALUE);
  return vector;
};
