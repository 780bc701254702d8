import { OR_KEEP_TEXT, type Problem } from "../step.ts";

export type TimeType = "date" | "time" | "timestamp" | "duration";

export const SECONDS_A_DAY = 86_400;
export const NO_OFFSET = 1e6;
export const NO_SUCH_DATE = `is a date that the calendar lacks. ${OR_KEEP_TEXT}`;
export const NO_SUCH_TIME = `is a time that the clock lacks. ${OR_KEEP_TEXT}`;

/** What a reader found in one value. One is reused for every row, so that no row needs an object. */
export class Moment {
  /** Whole days, from 1970-01-01 if it has a date. Only this part is ever negative. */
  days = 0;
  seconds = 0;
  micros = 0;
  /** There were digits past microseconds, and not all were zero. */
  finer = false;
  /** Seconds east of UTC. */
  offset = NO_OFFSET;

  clear(): void {
    this.days = this.seconds = this.micros = 0;
    this.finer = false;
    this.offset = NO_OFFSET;
  }

  setSeconds(total: number): void {
    this.days = Math.floor(total / SECONDS_A_DAY);
    this.seconds = total - this.days * SECONDS_A_DAY;
  }

  totalSeconds(): number {
    return this.days * SECONDS_A_DAY + this.seconds;
  }

  /** Digits past microseconds still count towards the past, as they do on the other side of zero. */
  negate(): void {
    const micros = this.micros + (this.finer ? 1 : 0);
    this.setSeconds(-this.totalSeconds() - (micros > 0 ? 1 : 0));
    this.micros = micros > 0 ? 1e6 - micros : 0;
  }

  /** False if there is no such date. */
  setDate(year: number, month: number, day: number): boolean {
    const days = daysOf(year, month, day);
    this.days = days | 0;
    return !Number.isNaN(days);
  }

  /** False if there is no such time. 24:00:00 is the end of the day; set `micros` first. */
  setTime(hour: number, minute: number, second: number): boolean {
    this.seconds = 3600 * hour + 60 * minute + second;
    return minute < 60 && second < 60 && (hour < 24 || (this.seconds === SECONDS_A_DAY && this.micros === 0));
  }
}

/** Fills a cleared moment from text that is not empty. */
export type ReadText = (bytes: Buffer, start: number, end: number, moment: Moment) => Problem | undefined;

const DAYS_FROM_MARCH = [306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275];
const MONTH_DAYS = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

function daysInMonth(year: number, month: number): number {
  return month === 2 && year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0) ? 29 : MONTH_DAYS[month - 1];
}

/** Days from 1970-01-01, or NaN if there is no such date. */
export function daysOf(year: number, month: number, day: number): number {
  if (year < 1 || month < 1 || month > 12 || day < 1 || (day > 28 && day > daysInMonth(year, month))) return NaN;
  // Years that start in March have their leap day last.
  const years = month > 2 ? year : year - 1;
  const centuries = (years / 100) | 0;
  const leapDays = (years >> 2) - centuries + (centuries >> 2);
  return 365 * years + leapDays + DAYS_FROM_MARCH[month - 1] + day - 719_469;
}

/** The years 1 to 9999 are what every destination holds. NaN is outside them. */
export const isInYears = (seconds: number): boolean => seconds >= -62_135_596_800 && seconds < 253_402_300_800;
