// Rows that dlt wrote and that the ledger does not know of, as when a table was renamed or restored without it.
import { usageError } from "../errors.ts";
import { loadIdOf } from "../ledger/load-id.ts";
import { readLedger } from "../ledger/reader.ts";
import type { Unit } from "../sources/source.ts";
import { loadIdColumn } from "./row-filters.ts";
import type { Target } from "./target.ts";

/** Stops at a unit whose rows are among them, which would otherwise be in the table twice. */
export async function* unlessStray(units: AsyncIterable<Unit>, target: Target): AsyncGenerator<Unit> {
  const strays = await strayLoadIds(target);
  for await (const unit of units) {
    const { range } = unit;
    if (range.end > range.start && strays.has(loadIdOf(range))) {
      throw usageError(
        "ledger_lost",
        `Table ${target.destination.table} has rows from ${range.origin}, but _dlt_loads has no record of them.`,
        "If the table was renamed, set table_name in _dlt_loads and _dlt_rejects to its new name. If it was copied, " +
          "copy those tables too. Or empty it, and everything loads again.",
      );
    }
    yield unit;
  }
}

async function strayLoadIds(target: Target): Promise<Set<string>> {
  const { destination, plan, isFirstLoad, run, retry } = target;
  const column = loadIdColumn(target);
  if (!isFirstLoad || !column || plan.change.columns.some(({ name }) => name === column)) return new Set();
  const id = destination.quote(column);
  const text = `select distinct ${id} as id from ${destination.names.target} where ${id} is not null`;
  const rows = await run(text, [], { scans: true });
  // They may be the rows of another process, whose first load began at the same time.
  const isRecorded =
    (await retry(() => destination.describe("loads"))) && (await readLedger(destination, run).hasRows());
  return new Set(isRecorded ? [] : rows.map((row) => String(row.id)));
}
