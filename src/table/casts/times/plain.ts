// `2022-03-31 12:00:00` and `12:00:00`, perhaps with a fraction and a Z, are most of the times that there are. Their
// parts stand at fixed places, so they are read four bytes at a time. Anything else is left to the general reader.
import { viewOf } from "../../values.ts";
import { createVector, type Int64Vector, type SpanVector } from "../../vector.ts";
import { DOT, type Parse, parseRow, SPACE, type Step, ZERO } from "../step.ts";
import { setMicros } from "../words.ts";
import { daysOf, isInYears, SECONDS_A_DAY } from "./moment.ts";
import type { Zone } from "./zone.ts";

const UPPER_T = 0x54;
const UPPER_Z = 0x5a;
const DATE_LENGTH = 11;
const CLOCK_LENGTH = 8;

// XOR with a template such as "00:0" turns each digit into its value, and the right separator into zero.
const wordOf = (template: string) => Buffer.from(template).readInt32BE();
const YEAR = wordOf("0000");
const MONTH = wordOf("-00-");
const DAY = wordOf("0-00");
const HOUR = wordOf("00:0");
const SECOND = wordOf("0:00");

/** Sets the top bit of each byte that is over 9. */
const overNine = (word: number) => (word + 0x76767676) | word;
const TOP_BITS = 0x80808080 | 0;
/** The number that a word's last two digits make. */
const pair = (word: number) => 10 * ((word >> 8) & 15) + (word & 15);

const sameDate = (view: DataView, at: number, other: number) =>
  view.getInt32(at + 7) === view.getInt32(other + 7) &&
  view.getInt32(at + 4) === view.getInt32(other + 4) &&
  view.getInt32(at) === view.getInt32(other);

/** Days from 1970-01-01, or NaN. */
function daysAt(view: DataView, at: number): number {
  const year = view.getInt32(at) ^ YEAR;
  const month = view.getInt32(at + 4) ^ MONTH;
  const day = view.getInt32(at + 6) ^ DAY;
  const mark = view.getUint8(at + 10);
  const wrong = ((overNine(year) | overNine(month) | overNine(day)) & TOP_BITS) | (month & 0xff0000ff);
  if (wrong !== 0 || (mark !== SPACE && mark !== UPPER_T)) return NaN;
  return daysOf(100 * pair(year >> 16) + pair(year), pair(month >> 8), pair(day));
}

/** Seconds from midnight, or NaN. */
function secondsAt(view: DataView, at: number): number {
  const first = view.getInt32(at) ^ HOUR;
  const last = view.getInt32(at + 4) ^ SECOND;
  const wrong = ((overNine(first) | overNine(last)) & TOP_BITS) | (first & 0xff00) | (last & 0xff0000);
  const hour = pair(first >> 16);
  const minute = 10 * (first & 15) + (last >> 24);
  const second = pair(last);
  return wrong !== 0 || hour > 23 || minute > 59 || second > 59 ? NaN : 3600 * hour + 60 * minute + second;
}

/** What a point and up to six digits make, or less than zero. */
function microsAt(bytes: Buffer, at: number, end: number): number {
  if (bytes[at] !== DOT || end - at < 2 || end - at > 7) return -1;
  let micros = 0;
  for (let place = at + 1; place <= at + 6; place++) {
    const digit = place < end ? bytes[place] - ZERO : 0;
    if (digit < 0 || digit > 9) return -1;
    micros = 10 * micros + digit;
  }
  return micros;
}

export function parsePlainFirst(type: "timestamp" | "time", zone: Zone | undefined, general: Parse<Int64Vector>): Step {
  const clockAt = type === "time" ? 0 : DATE_LENGTH;
  return (vector, length, reject) => {
    const { bytes, starts, ends, nulls } = vector as SpanVector;
    const view = viewOf(bytes);
    const result = createVector(type, length);
    const { values } = result;
    // Neighbouring rows tend to share their date, so the last one is kept.
    let dateAt = -1;
    let midnight = 0;
    for (let row = 0; row < length; row++) {
      const start = starts[row];
      const clockEnd = start + clockAt + CLOCK_LENGTH;
      if (nulls[row] === 0 && ends[row] >= clockEnd) {
        const isUtc = bytes[ends[row] - 1] === UPPER_Z;
        const end = isUtc ? ends[row] - 1 : ends[row];
        const micros = end === clockEnd ? 0 : microsAt(bytes, clockEnd, end);
        if (clockAt > 0 && (dateAt < 0 || !sameDate(view, start, dateAt))) {
          dateAt = start;
          midnight = daysAt(view, start) * SECONDS_A_DAY;
        }
        let seconds = midnight + secondsAt(view, start + clockAt);
        if (zone && !isUtc && !Number.isNaN(seconds)) seconds = zone.toUtc(seconds);
        if (micros >= 0 && isInYears(seconds)) {
          setMicros(values, row, seconds, micros);
          continue;
        }
      }
      parseRow(vector as SpanVector, row, general, result, reject);
    }
    return result;
  };
}
