import { DOT, isDigit, MINUS } from "../step.ts";
import { COLON, Cursor, namesOf } from "../cursor.ts";
import { type Moment, type ReadText, SECONDS_A_DAY } from "./moment.ts";

const NOT_A_DURATION =
  "is not a duration such as PT1H30M, 1h30m, 1.5s or 01:30:00. For a bare number, give its unit as `format` in `columns`.";

/** Months and years are not here, because their length varies. */
const UNIT_NANOS = {
  ms: 1e6,
  us: 1e3,
  ns: 1,
  w: 604_800e9,
  days: 86_400e9,
  day: 86_400e9,
  d: 86_400e9,
  h: 3600e9,
  m: 60e9,
  s: 1e9,
};
const UNIT_NAMES = namesOf(...Object.keys(UNIT_NANOS));
const NANOS = Object.values(UNIT_NANOS);
const ISO_START = namesOf("P");
const ISO_TIME = namesOf("T");
const MOST_DIGITS = 15;

const cursor = new Cursor();
const sum = { seconds: 0, nanos: 0 };

/** Amounts with units (`PT1H30M`, `1h30m`, `1.5s`), a clock (`01:30:00`), or days and a clock (`1D01:30:00`). */
export const readDuration: ReadText = (bytes, start, end, moment) => {
  cursor.open(bytes, start, end);
  sum.seconds = sum.nanos = 0;
  const negative = cursor.skip(MINUS);
  let inIsoDate = cursor.name(ISO_START) >= 0;
  let spaced = false;
  do {
    if (inIsoDate && cursor.name(ISO_TIME) >= 0) inIsoDate = false;
    const amount = cursor.number(1, MOST_DIGITS);
    if (cursor.skip(COLON)) {
      // Postgres and Python mean the sign of "-1 day 02:00:00" for the days alone, and others for the whole.
      if (negative && spaced) return NOT_A_DURATION;
      addClock(amount, moment);
      break;
    }
    // In an ISO date part, M is months.
    const unit = addAmount(amount, moment);
    if (inIsoDate && unit < SECONDS_A_DAY * 1e9) return NOT_A_DURATION;
    spaced = !isDigit(cursor.peek());
    cursor.skipSpaces();
  } while (cursor.at < end && !cursor.failed);
  if (!cursor.finished()) return NOT_A_DURATION;

  moment.setSeconds(sum.seconds + Math.floor(sum.nanos / 1e9));
  moment.micros = Math.floor((sum.nanos % 1e9) / 1e3);
  moment.finer ||= sum.nanos % 1e3 !== 0;
  if (negative) moment.negate();
  return undefined;
};

function readMillionths(moment: Moment): number {
  if (!cursor.skip(DOT)) return 0;
  cursor.fraction(moment);
  return moment.micros;
}

function addClock(hours: number, moment: Moment): void {
  const minutes = cursor.number(2, 2);
  const hasSeconds = cursor.skip(COLON);
  const seconds = hasSeconds ? cursor.number(2, 2) : 0;
  if (minutes > 59 || seconds > 59) cursor.failed = true;
  sum.seconds += 3600 * hours + 60 * minutes + seconds;
  if (hasSeconds) sum.nanos += 1e3 * readMillionths(moment);
}

/** Returns the unit that followed the amount, in nanoseconds. */
function addAmount(amount: number, moment: Moment): number {
  const millionths = readMillionths(moment);
  cursor.skipSpaces();
  const index = cursor.name(UNIT_NAMES);
  const unit = index < 0 ? 1 : NANOS[index];
  // The seventh decimal place of a minute is more than a microsecond, and was not read.
  if (index < 0 || (moment.finer && unit > 1e9)) cursor.failed = true;
  if (unit >= 1e9) {
    sum.seconds += amount * (unit / 1e9);
    sum.nanos += millionths * (unit / 1e6);
  } else {
    sum.seconds += Math.floor(amount / (1e9 / unit));
    sum.nanos += (amount % (1e9 / unit)) * unit + (millionths * unit) / 1e6;
  }
  return unit;
}
