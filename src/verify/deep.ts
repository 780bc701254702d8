import { payloadOf } from "../engine/part.ts";
import { rowsCovered, rowsOfLoads } from "../engine/row-filters.ts";
import type { Target } from "../engine/target.ts";
import { MIB } from "../limits.ts";
import type { Shaper } from "../shape/shaper.ts";
import { textAt } from "../table/render.ts";
import { tieOf } from "./counts.ts";
import { type Damage, placeOf } from "./damage.ts";
import { type Canonical, canonicalFor, canonicalJson, fingerprintOf } from "./fingerprints.ts";
import { HookedChecks } from "./hooked.ts";
import type { Revisit } from "./revisit.ts";

/** So much input is compared for each look at the table, which may have to scan it. */
const GROUP_BYTES = 96 * MIB;

/** The rows that one range's bytes give, by fingerprint, less those that the table has been seen to hold. */
interface Expectation extends Omit<Revisit, "records"> {
  rows: Map<string, number>;
  /** Rows that were left out at the load, and that only the database could tell. */
  excused: number;
  surplus: number;
  /** The mappings whose values hooks change. */
  skipped: Set<number>;
}

/** Compares each range's rows in the table with what its bytes give today. */
export async function compareDeeply(target: Target, units: AsyncIterable<Revisit>): Promise<Damage[]> {
  const columns = comparedColumns(target);
  const hooked = target.hasHooks ? new HookedChecks(target) : undefined;
  const indexes = columns.map(({ index }) => index);
  const damage: Damage[] = [];
  let group: Expectation[] = [];
  let bytes = 0;
  for await (const unit of units) {
    const rows = hooked
      ? await hooked.rowsOf(unit, indexes)
      : { batches: target.converter.shape(payloadOf(unit)), skipped: new Set<number>() };
    if (rows) group.push(await expectationOf(unit, columns, rows.batches, rows.skipped));
    target.emit({ type: "skip", progress: unit.progress });
    if ((bytes += unit.records.bytes.length) < GROUP_BYTES || group.length === 0) continue;
    damage.push(...(await target.scan(() => compareGroup(target, group, columns))));
    [group, bytes] = [[], 0];
  }
  hooked?.report();
  return group.length > 0 ? [...damage, ...(await target.scan(() => compareGroup(target, group, columns)))] : damage;
}

interface Compared {
  index: number;
  name: string;
  canonical: Canonical;
}

/** The columns whose values come from the bytes alone, and that the database gives back as it got them. */
function comparedColumns({ plan, source, destination }: Target): Compared[] {
  return plan.mappings.flatMap(({ source: from, column }, index) => {
    const holdsJson = source.fields.some((field) => field.from === from && field.holdsJson);
    const canonical = holdsJson ? canonicalJson : canonicalFor(column.type);
    const usual = column.native === destination.columnFor(column).native;
    const reworded =
      !usual && (column.type === "text" || column.type === "json") && !/varying|varchar|^json/i.test(column.native);
    const derived = typeof from !== "number" || column.name === "_dlt_raw_id";
    const isThere = !plan.change.columns.some(({ name }) => destination.fold(name) === destination.fold(column.name));
    return canonical && isThere && !derived && !reworded ? [{ index, name: column.name, canonical }] : [];
  });
}

async function expectationOf(
  unit: Revisit,
  columns: Compared[],
  batches: ReturnType<Shaper>,
  skipped: Set<number>,
): Promise<Expectation> {
  const canonicals = columns.map((column) => column.canonical);
  const rows = new Map<string, number>();
  let faults = 0;
  for await (const batch of batches) {
    faults += batch.faults.size;
    for (let row = 0; row < batch.length; row++) {
      if (batch.faults.has(row)) continue;
      const cells = columns.map(({ index }) => (skipped.has(index) ? null : textAt(batch.vectors[index], row)));
      const key = fingerprintOf(cells, canonicals);
      rows.set(key, (rows.get(key) ?? 0) + 1);
    }
  }
  const { records: _, ...rest } = unit;
  return {
    ...rest,
    rows,
    skipped,
    surplus: 0,
    excused: unit.entry.duplicates + Math.max(unit.entry.rejected - faults, 0),
  };
}

async function compareGroup(target: Target, group: Expectation[], columns: Compared[]): Promise<Damage[]> {
  const { destination, source } = target;
  const tie = tieOf(target);
  const byTie = new Map(group.map((expected) => [tie.of(expected.entry), expected]));
  const canonicals = columns.map((column) => column.canonical);
  const names = [tie.column, ...columns.map((column) => column.name)].map((name) => destination.quote(name));
  const entries = group.map((expected) => expected.entry);
  const condition = rowsCovered(destination, group) ?? rowsOfLoads(target, entries);
  const { pages } = await destination.query(
    `select ${names.join()} from ${destination.names.target} where ${condition}`,
    { scans: true },
  );
  for await (const page of pages) {
    for (const [id, ...cells] of page) {
      const expected = byTie.get(id ?? "");
      if (!expected) continue;
      columns.forEach(({ index }, at) => expected.skipped.has(index) && (cells[at] = null));
      const key = fingerprintOf(cells, canonicals);
      const left = expected.rows.get(key) ?? 0;
      if (left === 0) expected.surplus++;
      else expected.rows.set(key, left - 1);
    }
  }
  return group.flatMap(({ entry: { input, start, end, origin }, rows, excused, surplus }) => {
    const missing = Math.max(rows.values().reduce((sum, left) => sum + left, 0) - excused, 0);
    const range = { input, start, end, origin };
    return missing + surplus > 0 ? [{ range, where: placeOf(range, source.measure), missing, surplus }] : [];
  });
}
