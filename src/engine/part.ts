import type { Counts } from "../events.ts";
import type { LedgerEntry, StoredReject } from "../ledger/entry.ts";
import { loadIdOf } from "../ledger/load-id.ts";
import type { Unit } from "../sources/source.ts";
import type { Converted } from "./convert.ts";
import type { Payload } from "./shape.ts";

/** A unit from a source, or one made of a range's rejects, to try them again. */
export interface Work extends Unit {
  replays?: { entry: LedgerEntry; rejects: StoredReject[] };
}

/** Work that is ready to commit. */
export interface Part {
  work: Work;
  payload: Payload;
  converted: Converted;
}

export function payloadOf({ range, records, receivedAt, replays }: Work): Payload {
  const elements = replays?.rejects.map((reject) => reject.element);
  return { records, receivedAt, origin: range.origin, loadId: loadIdOf(range), elements };
}

export const noCounts = (): Counts => ({ rows: 0, duplicates: 0, rejected: 0 });

export function addCounts<Total extends Counts>(total: Total, more: Counts): Total {
  total.rows += more.rows;
  total.duplicates += more.duplicates;
  total.rejected += more.rejected;
  return total;
}
