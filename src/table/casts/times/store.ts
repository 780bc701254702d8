import type { Problem } from "../step.ts";
import { setMicros } from "../words.ts";
import { isInYears, type Moment, NO_OFFSET, SECONDS_A_DAY, type TimeType } from "./moment.ts";
import type { Zone } from "./zone.ts";

type Store = (moment: Moment, values: Int32Array, row: number) => Problem | undefined;

interface Rules {
  zone: Zone | undefined;
  /** Moments are points in time, counted in UTC, and not what a clock somewhere showed. */
  isInstant: boolean;
  dropsNanos: boolean;
}

/** 10,000 years, as in Protocol Buffers. */
const MOST_SECONDS = 315_576_000_000;

const CHECK_FORMAT = "Check the column's `format` in `columns`.";
const OUT_OF_YEARS = `is outside the years 1 to 9999. ${CHECK_FORMAT}`;
const OUT_OF_DAY = `is not within one day. ${CHECK_FORMAT}`;
const TOO_LONG = `is longer than 10,000 years. ${CHECK_FORMAT}`;
const HAS_TIME = "has a time of day, which a date would lose. Load the field into a timestamp column.";
const HAS_OFFSET = "has an offset from UTC, which a time would lose. Load the field into a text column.";
const HAS_NANOS = "has digits past microseconds. To drop them, give the column's type in `columns`.";

export function storeFor(type: TimeType, rules: Rules): Store {
  if (type === "date") return storeDate(rules);
  if (type === "timestamp") return storeTimestamp(rules);
  return (moment, values, row) => {
    const seconds = moment.totalSeconds();
    setMicros(values, row, seconds, moment.micros);
    if (moment.finer && !rules.dropsNanos) return HAS_NANOS;
    if (type === "duration") return Math.abs(seconds) <= MOST_SECONDS ? undefined : TOO_LONG;
    if (moment.offset !== NO_OFFSET && moment.offset !== 0) return HAS_OFFSET;
    return seconds >= 0 && seconds + moment.micros / 1e6 <= SECONDS_A_DAY ? undefined : OUT_OF_DAY;
  };
}

function storeTimestamp({ zone, isInstant, dropsNanos }: Rules): Store {
  const skipped = `does not exist in ${zone?.name}, where the clocks went forward. Check \`timezone\` in \`columns\`.`;
  return (moment, values, row) => {
    if (moment.finer && !dropsNanos) return HAS_NANOS;
    let seconds = moment.totalSeconds();
    if (moment.offset !== NO_OFFSET) {
      seconds -= moment.offset;
    } else if (zone && !isInstant && isInYears(seconds)) {
      seconds = zone.toUtc(seconds);
      if (Number.isNaN(seconds)) return skipped;
    }
    setMicros(values, row, seconds, moment.micros);
    return isInYears(seconds) ? undefined : OUT_OF_YEARS;
  };
}

function storeDate({ zone, isInstant }: Rules): Store {
  return (moment, values, row) => {
    if (!isInYears(moment.totalSeconds())) return OUT_OF_YEARS;
    if (zone && isInstant) moment.setSeconds(zone.toLocal(moment.totalSeconds()));
    values[row] = moment.days;
    return moment.seconds !== 0 || moment.micros !== 0 || moment.finer ? HAS_TIME : undefined;
  };
}
