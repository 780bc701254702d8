import { styleText } from "node:util";
import type { QueryResult } from "../../src/index.ts";
import { printPaced } from "../output/streams.ts";
import { Table } from "../output/table.ts";
import { counted } from "../output/units.ts";
import { cut, outputWidth } from "../output/width.ts";

/** Widths are chosen from at least this many rows at a time. */
const BLOCK_ROWS = 1000;

export async function printTable({ columns, pages }: QueryResult): Promise<void> {
  const table = new Table(columns.map(({ name, kind }) => ({ name, numeric: kind === "number" })));
  let block: (string | null)[][] = [];
  let total = 0;
  for await (const page of pages) {
    block = block.concat(page);
    total += page.length;
    if (block.length >= BLOCK_ROWS) await printPaced(table.lines(block.splice(0)));
  }
  await printPaced(table.lines(block));
  const leftOut = table.leftOut();
  const footer = [
    counted(total, "row"),
    ...(leftOut ? [leftOut, "Select fewer columns, or use --csv or --json."] : []),
  ];
  await printPaced(footer.map((line) => styleText("dim", cut(line, outputWidth()))));
}
