import { loadIdOf } from "../ledger/load-id.ts";
import { readCensus, readLedger } from "../ledger/reader.ts";
import { ensureOwnTable } from "../ledger/tables.ts";
import { LedgerWriter } from "../ledger/writer.ts";
import type { TableChange } from "../table/types.ts";
import { noCounts } from "./part.ts";
import { surveyTarget, type Target, wasEmptied } from "./target.ts";

/** Adds the tables, columns and index that a load needs, and says so. */
export async function prepareTables(target: Target): Promise<void> {
  const { destination, plan, namesMark, retry, scan, emit } = target;
  const say = (message: string) => emit({ type: "schema", message });
  for (const table of ["loads", "rejects"] as const) {
    if (await retry(() => ensureOwnTable(destination, table))) say(`Created table _dlt_${table}.`);
  }
  if ((await retry(() => destination.statements("target", plan.change))).length > 0) {
    await scan(() => retry(() => destination.apply("target", plan.change)));
    say(describeChange(destination.table, plan.change));
  }
  target.ledger = readLedger(destination, target.run);
  target.table = readCensus(destination, target.run);
  if (!namesMark) return;
  await retry(() =>
    destination.transaction(async (transaction) => {
      await transaction.lock();
      const mark = { ...namesMark, ...noCounts(), loadId: loadIdOf(namesMark) };
      await new LedgerWriter(destination, transaction).addEntries([mark]);
    }),
  );
}

/** Where the ledger records rows and the table has none, it forgets them, so that they load again. */
export async function forgetIfEmptied(target: Target): Promise<Target> {
  if (!(await wasEmptied(target))) return target;
  const { destination, retry, emit } = target;
  await prepareTables(target);
  await retry(() =>
    destination.transaction(async (transaction) => {
      await transaction.lock();
      // Another process may have noticed first, and loaded rows since.
      if (await readCensus(destination, transaction.run).hasRows()) return;
      await new LedgerWriter(destination, transaction).clear();
    }),
  );
  const message = `Table ${destination.table} was dropped or emptied, so its inputs load again.`;
  emit({ type: "notice", level: "warning", message });
  return surveyTarget(target);
}

function describeChange(table: string, { create, columns, dedup }: TableChange): string {
  const index = `an index on ${dedup.join(", ")} for dedup`;
  if (create)
    return `Created table ${table} with ${columns.length} columns${dedup.length > 0 ? `, keyed for dedup` : ""}.`;
  if (columns.length === 0) return `Added ${index} to table ${table}.`;
  const names = columns.map(({ name, type }) => `${name} (${type})`).join(", ");
  return `Added ${columns.length === 1 ? "column" : "columns"} ${names} to table ${table}.`;
}
