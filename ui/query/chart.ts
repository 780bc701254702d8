import type { QueryResult } from "../../src/index.ts";
import { engine } from "../command.ts";
import { printable } from "../output/printable.ts";
import { printPaced } from "../output/streams.ts";
import { count } from "../output/units.ts";
import { cut, outputWidth } from "../output/width.ts";
import { barChart } from "./bar-chart.ts";
import { lineChart } from "./line-chart.ts";

const MOST_ROWS = 100_000;
const WIDEST = 120;
const EXAMPLE = "select borough, count(*) from crime group by 1";

/** Charts the first number after the first column against that column. */
export async function printChart({ columns, pages }: QueryResult): Promise<void> {
  const { usageError } = await engine();
  const valueAt = columns.findIndex(({ kind }, index) => index > 0 && kind === "number");
  if (valueAt < 0) {
    const found = columns.map(({ name, kind }) => `${name} (${kind})`).join(", ");
    const message = `A chart needs a label or a time, then a number. The query gives ${found}.`;
    throw usageError("not_chartable", message, `Try one like: ${EXAMPLE}`);
  }

  const rows: { label: string; text: string; value: number }[] = [];
  for await (const page of pages) {
    for (const row of page) {
      const text = row[valueAt] ?? "NULL";
      rows.push({ label: printable(row[0] ?? "NULL"), text, value: Number(text) });
    }
    if (rows.length > MOST_ROWS) {
      const message = `A chart takes at most ${count(MOST_ROWS)} rows, and the query gives more.`;
      throw usageError("not_chartable", message, `Group them, as in: ${EXAMPLE}`);
    }
  }

  const width = outputWidth() === Infinity ? 80 : Math.min(outputWidth(), WIDEST);
  const points = (columns[0].kind === "time" ? rows : [])
    .map(({ label, value }) => ({ time: Date.parse(label), value }))
    .filter(({ time, value }) => Number.isFinite(time) && Number.isFinite(value));
  const title = cut(printable(`${columns[valueAt].name} by ${columns[0].name}`), width);
  const chart = points.length > 1 ? lineChart(points, width) : barChart(rows, width);
  await printPaced(rows.length > 0 ? [title, ...chart] : ["0 rows"]);
}
