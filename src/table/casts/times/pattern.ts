import { Cursor, hourOfDay } from "../cursor.ts";
import { NO_SUCH_DATE, NO_SUCH_TIME, type ReadText, type TimeType } from "./moment.ts";
import { SLOT, tokenize } from "./tokens.ts";

/** Two digits mean 1969 to 2068, as in POSIX. */
const FIRST_SHORT_YEAR = 69;

export function compilePattern(format: string, type: TimeType): ReadText {
  const tokens = tokenize(format, type);
  const hasShortYear = tokens.some(({ letters }) => letters === "yy");
  const hasHalves = tokens.some(({ slot }) => slot === SLOT.half);
  const hasMonthName = tokens.some(({ slot, kind }) => slot === SLOT.month && kind === "name");
  const mismatch = `does not match the format ${JSON.stringify(format)}. Check the column's \`format\` in \`columns\`.`;
  const cursor = new Cursor();
  // What the pattern lacks keeps these values, and what it has is overwritten for every row.
  const parts = Int32Array.of(1970, 1, 1, 0, 0, 0, 0, 0);

  return (bytes, start, end, moment) => {
    cursor.open(bytes, start, end);
    for (let index = 0; index < tokens.length; index++) {
      const token = tokens[index];
      if (token.kind === "literal") cursor.expect(token.byte);
      else if (token.kind === "number") parts[token.slot] = cursor.number(token.fewest, token.most);
      else if (token.kind === "fraction") cursor.fraction(moment);
      else if (token.kind === "offset") moment.offset = cursor.offset();
      else if ((parts[token.slot] = cursor.name(token.names)) < 0) return mismatch;
    }
    if (!cursor.finished()) return mismatch;

    let year = parts[SLOT.year];
    if (hasShortYear) year += year < FIRST_SHORT_YEAR ? 2000 : 1900;
    const month = hasMonthName ? (parts[SLOT.month] % 12) + 1 : parts[SLOT.month];
    const hour = hasHalves ? hourOfDay(parts[SLOT.hour], parts[SLOT.half]) : parts[SLOT.hour];
    if (!moment.setDate(year, month, parts[SLOT.day])) return NO_SUCH_DATE;
    return moment.setTime(hour, parts[SLOT.minute], parts[SLOT.second]) ? undefined : NO_SUCH_TIME;
  };
}
