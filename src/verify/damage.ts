import type { Measure } from "../events.ts";
import type { Range } from "../ledger/entry.ts";

/** A range whose rows in the table are not what they should be. */
export interface Damage {
  /** Absent when the rows belong to no range that the ledger has. */
  range?: Pick<Range, "input" | "start" | "end" | "origin">;
  /** The range in words. */
  where: string;
  /** Null when the ledger does not have the range either, so that the number is unknown. */
  missing: number | null;
  /** A row with a changed value counts as one missing and one surplus. */
  surplus: number;
}

export function placeOf({ origin, start, end }: Pick<Range, "origin" | "start" | "end">, measure: Measure): string {
  if (measure === "bytes") return `${origin}, bytes ${start} to ${end}`;
  if (measure === "offsets") return `${origin}, offsets ${start} to ${end - 1}`;
  return end - start === 1 ? `bundle ${start}` : `bundles ${start} to ${end - 1}`;
}
