import { loadIdColumn } from "../engine/row-filters.ts";
import type { Target } from "../engine/target.ts";
import type { Extent } from "../events.ts";
import type { LedgerEntry } from "../ledger/entry.ts";
import { IS_RANGE } from "../ledger/sql.ts";
import { type Damage, placeOf } from "./damage.ts";

/** The column that ties a row to its range, and the same value of a ledger entry. */
export function tieOf(target: Target): { column: string; inLedger: string; of(entry: LedgerEntry): string } {
  const { rangeColumn } = target.source;
  if (rangeColumn) return { column: rangeColumn, inLedger: "range_start", of: (entry) => String(entry.start) };
  return { column: loadIdColumn(target)!, inLedger: "load_id", of: (entry) => entry.loadId };
}

/** Holds the table's rows against the ledger's counts, and the ledger against the source's positions. */
export async function countDamage(target: Target, { input, gaps }: Extent): Promise<Damage[]> {
  const { destination, source, run } = target;
  const tie = tieOf(target);
  const column = destination.quote(tie.column);
  // One statement sees one moment, so a load that runs beside it shows no damage.
  const differences = await run(
    `select tie, sum(counted) as surplus from (
       select ${column} as tie, count(*) as counted from ${destination.names.target} where ${column} is not null group by 1
       union all
       select ${tie.inLedger}, -row_count from ${destination.names.loads} where table_name = $1 and ${IS_RANGE}
     ) as counts group by tie having sum(counted) <> 0 order by tie`,
    [destination.table],
    { scans: true },
  );
  const entries = differences.length > 0 ? await target.ledger.entries(input) : [];
  const byTie = new Map(entries.map((entry) => [tie.of(entry), entry]));
  const inPool = (start: number, end: number) => (input ? { input, start, end, origin: source.label } : undefined);
  const damage = (range: Damage["range"], missing: number | null, surplus: number, otherwise = ""): Damage => ({
    range: range && { input: range.input, start: range.start, end: range.end, origin: range.origin },
    where: range ? placeOf(range, source.measure) : otherwise,
    missing,
    surplus,
  });
  return [
    ...differences.map((row) => {
      const [id, surplus] = [String(row.tie), Number(row.surplus)];
      const range = byTie.get(id) ?? inPool(Number(id), Number(id) + 1);
      return damage(range, Math.max(-surplus, 0), Math.max(surplus, 0), `${tie.column} ${id}, not in the ledger`);
    }),
    ...gaps.map(({ start, end }) => damage(inPool(start, end), null, 0)),
  ];
}
