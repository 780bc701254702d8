import { isDigit, MINUS, PLUS, SPACE, ZERO } from "./step.ts";
import type { Moment } from "./times/moment.ts";

export const COLON = 0x3a;
const LOWER_CASE = 0x20;

/** Names to look for, in any letter case. The first that fits wins, so a name goes before its prefixes. */
export const namesOf = (...names: string[]): Buffer[] => names.map((name) => Buffer.from(name.toLowerCase()));

export const HALVES_OF_DAY = namesOf("AM", "PM");
const UTC_NAMES = namesOf("Z", "UTC", "GMT");

/** Reads the numbers and words in a value. A part that is not there sets `failed`, so callers check once, at the end. */
export class Cursor {
  bytes: Buffer = Buffer.alloc(0);
  at = 0;
  end = 0;
  failed = false;

  open(bytes: Buffer, start: number, end: number): void {
    this.bytes = bytes;
    this.at = start;
    this.end = end;
    this.failed = false;
  }

  /** Every part was there, and nothing is left. */
  finished(): boolean {
    return this.at === this.end && !this.failed;
  }

  peek(): number {
    return this.at < this.end ? this.bytes[this.at] : -1;
  }

  skip(byte: number): boolean {
    if (this.peek() !== byte) return false;
    this.at++;
    return true;
  }

  expect(byte: number): void {
    if (!this.skip(byte)) this.failed = true;
  }

  skipSpaces(): void {
    while (this.peek() === SPACE) this.at++;
  }

  number(fewest: number, most: number): number {
    const { bytes, at: start } = this;
    const end = Math.min(this.end, start + most);
    let at = start;
    let value = 0;
    while (at < end && isDigit(bytes[at])) value = 10 * value + (bytes[at++] - ZERO);
    if (at - start < fewest) this.failed = true;
    this.at = at;
    return value;
  }

  /** The digits after the point of a second. */
  fraction(moment: Moment): void {
    const start = this.at;
    let micros = this.number(1, 6);
    for (let digits = this.at - start; digits < 6; digits++) micros *= 10;
    moment.micros = micros;
    for (; isDigit(this.peek()); this.at++) if (this.peek() !== ZERO) moment.finer = true;
  }

  /** Passes one of `names` and returns its index, or stays and returns -1. */
  name(names: Buffer[]): number {
    const { bytes, at, end } = this;
    for (let index = 0; index < names.length; index++) {
      const name = names[index];
      let length = 0;
      while (length < name.length && at + length < end && lower(bytes[at + length]) === name[length]) length++;
      if (length < name.length) continue;
      this.at += length;
      return index;
    }
    return -1;
  }

  /** `Z`, `UTC`, `+02`, `+0200`, `+02:00` or `GMT+02:00`, in seconds east of UTC. */
  offset(): number {
    const named = this.name(UTC_NAMES) >= 0;
    const west = this.skip(MINUS);
    if (!west && !this.skip(PLUS)) {
      if (!named) this.failed = true;
      return 0;
    }
    const hours = this.number(2, 2);
    const minutes = this.skip(COLON) || isDigit(this.peek()) ? this.number(2, 2) : 0;
    if (hours > 23 || minutes > 59) this.failed = true;
    const seconds = 3600 * hours + 60 * minutes;
    return west ? 0 - seconds : seconds;
  }
}

const lower = (byte: number) => (byte >= 0x41 && byte <= 0x5a ? byte | LOWER_CASE : byte);

/** The hour of the day for one on a 12-hour clock, or one that no day has. */
export const hourOfDay = (hour: number, half: number): number => (hour > 12 ? 99 : (hour % 12) + 12 * half);
