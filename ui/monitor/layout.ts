import type { Area, Size } from "../screens/page.ts";

/** The keys move the selection, or scroll the log or the rejects. */
export type Focus = "connections" | "records";

export type Layout = Record<"title" | "table" | "facts" | "records" | "footer", Area>;

/** With its heading. */
const FACTS_HEIGHT = 7;
const LEAST_RECORDS_HEIGHT = 3;
/** The heading and three rows, before any detail. */
const LEAST_TABLE_HEIGHT = 4;
const SIDE_BY_SIDE_WIDTH = 150;
const GUTTER = 3;

/** Where each part goes. A part with no room has a height of 0. */
export function layoutOf({ width, height }: Size, connections: number, focus: Focus): Layout {
  const inner = Math.max(1, width - 2);
  const row = (top: number, rows: number): Area => ({ left: Math.min(1, width - 1), top, width: inner, height: rows });
  const bars = height >= 4 ? 1 : 0;
  // A blank line goes under the title and under the table.
  const space = height >= 20 && focus === "connections" ? 1 : 0;
  const body = height - 2 * bars - 2 * space;
  const isWide = width >= SIDE_BY_SIDE_WIDTH;

  const leastDetail = isWide ? FACTS_HEIGHT + 5 : FACTS_HEIGHT + LEAST_RECORDS_HEIGHT;
  const mostTable = Math.max(LEAST_TABLE_HEIGHT, body - Math.max(leastDetail, Math.floor(body / 3)));
  const tableHeight = focus === "records" ? 0 : Math.min(connections + 1, mostTable, body);
  const frame = { title: row(0, bars), table: row(bars + space, tableHeight), footer: row(height - bars, bars) };

  const top = bars + 2 * space + tableHeight;
  const left = body - tableHeight;
  if (focus === "records") return { ...frame, facts: row(top, 0), records: row(top, left) };
  const detail = left >= 2 ? left : 0;
  if (isWide) {
    const half = Math.floor((inner - GUTTER) / 2);
    const records = { ...row(top, detail), left: 1 + half + GUTTER, width: inner - half - GUTTER };
    return { ...frame, facts: { ...row(top, detail), width: half }, records };
  }
  const spare = detail - FACTS_HEIGHT - LEAST_RECORDS_HEIGHT;
  const facts = spare < -1 ? detail : FACTS_HEIGHT + Math.max(0, Math.min(2, spare - 1));
  return { ...frame, facts: row(top, facts), records: row(top + facts, detail - facts) };
}
