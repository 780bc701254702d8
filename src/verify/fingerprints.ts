import { hash } from "node:crypto";
import type { ColumnType } from "../table/types.ts";

/** Gives the same text for the same value, however a database or kyve-dlt spelled it. */
export type Canonical = (text: string) => string;

export function canonicalFor(type: ColumnType): Canonical | undefined {
  switch (type) {
    case "float32":
      return (text) => String(Math.fround(floatOf(text)));
    case "float64":
      return (text) => String(floatOf(text));
    case "decimal":
      return (text) => text.replace(/(\.\d*?)0*$/, "$1").replace(/\.$/, "");
    case "date":
    case "time":
    case "timestamp":
      return (text) =>
        text
          .replace(/Z$/, "")
          .replace(/(\.\d*?)0*$/, "$1")
          .replace(/\.$/, "");
    case "json":
      return canonicalJson;
    case "duration":
      // Databases print an interval in days and hours as they please.
      return undefined;
    default:
      return (text) => text;
  }
}

const floatOf = (text: string): number => Number(text.replace(/^(-?)inf$/i, "$1Infinity"));

/** Keys in order, and no white space or needless escapes. */
export function canonicalJson(text: string): string {
  const sorted = (_: string, value: unknown) =>
    value && typeof value === "object" && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  try {
    return JSON.stringify(JSON.parse(text), sorted);
  } catch {
    return text;
  }
}

/** A whole number from 1 to 2^52, so that a double holds it with a sign. */
export function fingerprintOf(cells: (string | null)[], canonicals: Canonical[]): number {
  const row = JSON.stringify(cells.map((text, index) => (text === null ? null : canonicals[index](text))));
  return Number.parseInt(hash("sha1", row).slice(0, 13), 16) + 1;
}
