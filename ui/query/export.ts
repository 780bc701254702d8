import type { QueryResult } from "../../src/index.ts";
import { printable, printableLines } from "../output/printable.ts";
import { printPaced } from "../output/streams.ts";

type Kind = QueryResult["columns"][number]["kind"];

const significantDigits = (number: string): string => number.replace(/e.*|[-.]/gi, "").replace(/^0+|0+$/g, "");

/** Whether a reader that parses this into a double would print the same value back. */
function survivesAsDouble(text: string): boolean {
  const value = Number(text);
  if (/^-?(0|[1-9]\d*)$/.test(text)) return Number.isSafeInteger(value);
  if (!/^-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?$/i.test(text)) return false;
  return significantDigits(text) === significantDigits(value.toExponential());
}

export function jsonValue(text: string | null, kind: Kind): string {
  if (text === null) return "null";
  // Nested as it is, since parsing would round its numbers. In JSON these characters only occur between tokens.
  if (kind === "json") return text.replace(/[\n\r\t]/g, " ");
  return kind === "bool" || (kind === "number" && survivesAsDouble(text)) ? text : JSON.stringify(text);
}

/** SQL lets two columns share a name, and an object would keep only one of them. */
function distinctNames(names: string[]): string[] {
  const taken = new Set(names);
  return names.map((name, index) => {
    if (names.indexOf(name) === index) return name;
    let copy = 2;
    while (taken.has(`${name}_${copy}`)) copy++;
    taken.add(`${name}_${copy}`);
    return `${name}_${copy}`;
  });
}

export async function printJsonRows({ columns, pages }: QueryResult): Promise<void> {
  const keys = distinctNames(columns.map(({ name }) => name)).map((name) => JSON.stringify(name));
  const member = (text: string | null, index: number) => `${keys[index]}:${jsonValue(text, columns[index].kind)}`;
  for await (const page of pages) await printPaced(page.map((row) => printable(`{${row.map(member).join(",")}}`)));
}

/** As in Postgres, NULL is an empty field and empty text is a quoted one. */
function csvField(text: string | null): string {
  if (text === null) return "";
  return text === "" || /[",\n\r]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export async function printCsv({ columns, pages }: QueryResult): Promise<void> {
  const printRows = (rows: (string | null)[][]) => {
    const lines = rows.map((row) => row.map(csvField).join(","));
    // CSV has no escapes, so a file or a pipe gets the exact text.
    return printPaced(process.stdout.isTTY ? lines.flatMap(printableLines) : lines);
  };
  await printRows([columns.map(({ name }) => name)]);
  for await (const page of pages) await printRows(page);
}
