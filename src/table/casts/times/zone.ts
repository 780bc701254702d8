import { usageError } from "../../../errors.ts";
import { SECONDS_A_DAY } from "./moment.ts";

/** A zone's offsets from the day before one day to the day after it. No zone changes twice in so short a time. */
interface Offsets {
  before: number;
  after: number;
  /** The first second, in UTC, at which `after` holds. */
  change: number;
}

const MOST_CACHED_DAYS = 50_000;

/** An IANA time zone. Times are seconds from 1970-01-01, in UTC or on the zone's clocks. */
export class Zone {
  readonly name: string;
  readonly #format: Intl.DateTimeFormat;
  readonly #days = new Map<number, Offsets>();

  constructor(name: string) {
    this.name = name;
    try {
      this.#format = new Intl.DateTimeFormat("en-US", { timeZone: name, timeZoneName: "longOffset" });
    } catch {
      throw usageError(
        "bad_timezone",
        `${JSON.stringify(name)} is not a time zone.`,
        "Use an IANA name, such as America/New_York or UTC.",
      );
    }
  }

  /** The first time that the clocks showed `local`, or NaN if they skipped it. */
  toUtc(local: number): number {
    const { before, after, change } = this.#offsetsNear(local);
    if (local - before < change) return local - before;
    return local - after >= change ? local - after : NaN;
  }

  toLocal(utc: number): number {
    const { before, after, change } = this.#offsetsNear(utc);
    return utc + (utc < change ? before : after);
  }

  #offsetsNear(seconds: number): Offsets {
    const day = Math.floor(seconds / SECONDS_A_DAY) | 0;
    return this.#days.get(day) ?? this.#learn(day);
  }

  #learn(day: number): Offsets {
    let earlier = (day - 1) * SECONDS_A_DAY;
    let change = (day + 2) * SECONDS_A_DAY;
    const before = this.#offsetAt(earlier);
    const after = this.#offsetAt(change);
    if (before !== after) {
      while (change - earlier > 1) {
        const middle = Math.floor((earlier + change) / 2);
        if (this.#offsetAt(middle) === before) earlier = middle;
        else change = middle;
      }
    }
    if (this.#days.size >= MOST_CACHED_DAYS) this.#days.clear();
    const offsets = { before, after, change };
    this.#days.set(day, offsets);
    return offsets;
  }

  #offsetAt(utc: number): number {
    const [, sign, hours = 0, minutes = 0, seconds = 0] =
      /GMT([+-])(\d+):(\d+)(?::(\d+))?/.exec(this.#format.format(utc * 1000)) ?? [];
    return (sign === "-" ? -1 : 1) * (3600 * Number(hours) + 60 * Number(minutes) + Number(seconds));
  }
}
