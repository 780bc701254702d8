import type { ColumnType, Declaration } from "../types.ts";
import { floatToInteger, integerToInteger, isInteger, textToInteger } from "./integers.ts";
import { parseEach, type Step } from "./step.ts";
import { Moment, NO_OFFSET } from "./times/moment.ts";
import { readDateTime, readTime } from "./times/spellings.ts";
import { setMicros } from "./words.ts";

/** The step from one type to another, or undefined if there is none. */
export function conversion(from: ColumnType, { type: to }: Declaration): Step | undefined {
  if (isInteger(to)) {
    if (isInteger(from)) return integerToInteger(from, to);
    if (from === "text" || from === "decimal") return textToInteger(to);
    if (from === "bool" || from === "float32" || from === "float64") return floatToInteger(to);
  }
  if (from === "text" && (to === "timestamp" || to === "time")) {
    const moment = new Moment();
    return parseEach(to, (bytes, start, end, { values }, row) => {
      moment.clear();
      const problem = (to === "time" ? readTime : readDateTime)(bytes, start, end, moment);
      setMicros(values, row, moment.totalSeconds() - (moment.offset === NO_OFFSET ? 0 : moment.offset), moment.micros);
      return problem;
    });
  }
  return undefined;
}
