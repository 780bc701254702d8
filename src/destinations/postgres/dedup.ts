import { usageError } from "../../errors.ts";
import type { TableColumn } from "../../table/types.ts";
import { quoteIdentifier } from "../sql.ts";
import { CopyRows } from "./copy-rows.ts";
import type { Session } from "./session.ts";
import { RELEASE, SAVEPOINT, sift, UNDO } from "./sift.ts";
import { temporaryName, writerFor } from "./writer.ts";

const ROW_NUMBER: TableColumn = {
  name: "_dlt_row",
  type: "int32",
  native: "integer",
  nullable: false,
  hasDefault: false,
  generated: false,
};

/** The rows' keys in a temporary table, so that the server says which are equal, by each column's own type. */
export interface StagedKeys {
  stage: string;
  /** Quoted. */
  names: string[];
  /** Rows whose key does not fit its column, with the reason. */
  refused: Map<number, string>;
}

export async function stageKeys(
  session: Session,
  table: string,
  columns: TableColumn[],
  dedup: string[],
  source: CopyRows,
): Promise<StagedKeys> {
  const absent = dedup.find((name) => !columns.some((column) => column.name === name));
  if (absent !== undefined) {
    const message = `dedup names ${quoteIdentifier(absent)}, which is not among the columns being loaded.`;
    throw usageError("bad_dedup", message, "Name columns that the source fills.");
  }
  const key = columns.filter(({ name }) => dedup.includes(name));
  const names = key.map(({ name }) => quoteIdentifier(name));
  const stage = temporaryName();
  await session.script(`
    CREATE TEMPORARY TABLE ${stage} ON COMMIT DROP AS
    SELECT ${names.join(", ")}, 0 AS _dlt_row FROM ${table} WITH NO DATA`);
  const write = await writerFor(session, stage, [...key, ROW_NUMBER]);
  const keys = new CopyRows([source.project(key.map((column) => columns.indexOf(column)))]);
  return { stage, names, refused: await sift(session, write, keys, keys.all()) };
}

/** Runs a query for one JSON array, under planner settings that end with it. */
async function listOf<Item>(session: Session, settings: string[], query: string): Promise<Item[]> {
  // The driver sends these in order without waiting. JIT would take longer than the query.
  const [, [{ list }]] = await Promise.all([
    session.script(SAVEPOINT, ...["jit = off", ...settings].map((setting) => `SET LOCAL ${setting}`)),
    session.run<{ list: Item[] | null }>(query),
    session.script(UNDO, RELEASE),
  ]);
  return list ?? [];
}

/** For each row whose key comes again, the next row with that key. */
export async function repeatsIn(session: Session, { stage, names }: StagedKeys): Promise<Map<number, number>> {
  const query = `
    SELECT json_agg(ARRAY[_dlt_row, later]) AS list FROM (
      SELECT _dlt_row, lead(_dlt_row) OVER (PARTITION BY ${names.join(", ")} ORDER BY _dlt_row) AS later
      FROM ${stage} WHERE ${names.map((name) => `${name} IS NOT NULL`).join(" AND ")}
    ) keys WHERE later IS NOT NULL`;
  return new Map(await listOf<[number, number]>(session, ["work_mem = '32MB'"], query));
}

/**
 * The rows whose key the table has. `indexLead` is the first column of the index on the key. Each key costs one probe
 * of it whatever the statistics say (OFFSET 0 rules out a join), and a key above the table's highest costs none.
 */
export function presentIn(session: Session, table: string, { stage, names }: StagedKeys, indexLead?: string) {
  const same = `SELECT FROM ${table} stored WHERE ${names.map((name) => `stored.${name} = staged.${name}`).join(" AND ")}`;
  const select = `SELECT json_agg(_dlt_row) AS list FROM ${stage} staged WHERE`;
  if (indexLead === undefined) return listOf<number>(session, [], `${select} EXISTS (${same})`);
  const lead = quoteIdentifier(indexLead);
  const highest = `SELECT ${lead} FROM ${table} WHERE ${lead} IS NOT NULL ORDER BY ${lead} DESC LIMIT 1`;
  const settings = ["enable_seqscan = off", "enable_bitmapscan = off", "enable_sort = off"];
  return listOf<number>(session, settings, `${select} ${lead} <= (${highest}) AND EXISTS (${same} OFFSET 0)`);
}
