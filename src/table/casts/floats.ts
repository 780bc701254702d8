import type { ColumnType } from "../types.ts";
import { plainDecimal } from "./decimals.ts";
import { lowWordAt, numberAt } from "./integers.ts";
import {
  convertEach,
  DOT,
  type FloatVector,
  type IntegerVector,
  isDigit,
  MINUS,
  NOT_A_NUMBER,
  parseEach,
  type Problem,
  type Step,
  ZERO,
} from "./step.ts";

type FloatType = FloatVector["type"];

const INEXACT = "has more digits than float64 holds. Load the field into an integer or decimal column.";
const OUT_OF_RANGE = {
  float32: "is out of range for float32. Load the field into a float64 or decimal column.",
  float64: "is out of range for float64. Load the field into a decimal column.",
};
/** A double holds this many digits and each of these powers exactly, so one division rounds correctly. */
const EXACT_DIGITS = 15;
const POWERS_OF_TEN = Array.from({ length: EXACT_DIGITS + 1 }, (_, exponent) => Number(`1e${exponent}`));

export const isFloat = (type: ColumnType): type is FloatType => type in OUT_OF_RANGE;

/** Rounding may change a value's last digits, but not turn it into zero or an infinity. */
function store({ type, values }: FloatVector, row: number, value: number): Problem | undefined {
  values[row] = value;
  const stored = values[row];
  return stored !== value && (stored === 0 || Math.abs(stored) === Infinity) ? OUT_OF_RANGE[type] : undefined;
}

export const floatToFloat = (to: FloatType): Step =>
  convertEach(to, ({ values }: FloatVector, row, result) => store(result, row, values[row]));

export const integerToFloat = (to: FloatType): Step =>
  convertEach(to, (vector: IntegerVector, row, { values }) => {
    const value = numberAt(vector, row);
    values[row] = value;
    return to === "float64" && (value | 0) !== lowWordAt(vector, row) ? INEXACT : undefined;
  });

export const textToFloat = (to: FloatType): Step =>
  parseEach(to, (bytes, start, end, result, row) => {
    const negative = bytes[start] === MINUS;
    let value = 0;
    let digits = 0;
    let point = -1;
    let at = negative ? start + 1 : start;
    for (; at < end; at++) {
      if (isDigit(bytes[at])) {
        value = 10 * value + (bytes[at] - ZERO);
        digits++;
      } else if (bytes[at] === DOT && point < 0) point = digits;
      else break;
    }
    if (at < end || digits === 0 || digits > EXACT_DIGITS)
      return parseLong(bytes.toString("latin1", start, end), result, row);
    return store(result, row, (negative ? -value : value) / POWERS_OF_TEN[point < 0 ? 0 : digits - point]);
  });

function parseLong(text: string, result: FloatVector, row: number): Problem | undefined {
  if (/^nan$/i.test(text)) return store(result, row, NaN);
  if (/^[+-]?inf(inity)?$/i.test(text)) return store(result, row, text.startsWith("-") ? -Infinity : Infinity);
  const plain = plainDecimal(text);
  if (plain === undefined) return NOT_A_NUMBER;
  const value = Number(text);
  if (!Number.isFinite(value) || (value === 0 && /[1-9]/.test(plain))) return OUT_OF_RANGE[result.type];
  if (result.type === "float64" && Math.abs(value) > Number.MAX_SAFE_INTEGER && !spells(plain, value)) return INEXACT;
  return store(result, row, value);
}

/** Whether the digits are one way to print this large double, rather than a whole number that it only comes near. */
function spells(plain: string, value: number): boolean {
  const whole = plain.split(".")[0];
  return [BigInt(value), value, value.toPrecision(17)].some((print) => plainDecimal(String(print)) === whole);
}
