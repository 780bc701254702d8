import type { Destination, RunSql } from "../destinations/destination.ts";
import type { StoredReject } from "./entry.ts";

export interface RejectFilter {
  loadId?: string;
  limit?: number;
}

/** In the order in which they were received. */
export async function readRejects(
  destination: Destination,
  run: RunSql,
  { loadId, limit }: RejectFilter,
): Promise<StoredReject[]> {
  const rows = await run(
    `select id, load_id, origin, "position", element, record_kind, replayable, reason, raw,
       round(extract(epoch from received_at) * 1000) as received_ms
     from ${destination.names.rejects}
     where table_name = $1 ${loadId === undefined ? "" : `and load_id = ${BigInt(loadId)}`}
     order by received_at, origin, "position", element ${limit === undefined ? "" : `limit ${Math.trunc(limit)}`}`,
    [destination.table],
  );
  return rows.map((row) => ({
    id: String(row.id),
    loadId: String(row.load_id),
    origin: String(row.origin),
    position: Number(row.position),
    element: row.element === null ? null : Number(row.element),
    recordKind: String(row.record_kind),
    replayable: row.replayable === true,
    reason: String(row.reason),
    raw: row.raw as Uint8Array,
    receivedAt: Number(row.received_ms),
  }));
}

export async function countRejects(destination: Destination, run: RunSql): Promise<number> {
  const [{ total }] = await run(`select count(*) as total from ${destination.names.rejects} where table_name = $1`, [
    destination.table,
  ]);
  return Number(total);
}
