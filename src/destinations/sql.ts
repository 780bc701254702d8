import type { NewColumn, TableChange } from "../table/types.ts";

export const quoteIdentifier = (name: string): string => `"${name.replaceAll('"', '""')}"`;

export const quoteAll = (names: string[]): string => names.map(quoteIdentifier).join(", ");

/**
 * The statements that create a table or add its missing columns. `table` is already quoted. Added columns are always
 * nullable, since the table may have rows.
 */
export function tableStatements(table: string, change: TableChange, typeOf: (column: NewColumn) => string): string[] {
  const define = (column: NewColumn) => `${quoteIdentifier(column.name)} ${typeOf(column)}`;
  if (!change.create) {
    return change.columns.map((column) => `ALTER TABLE ${table} ADD COLUMN IF NOT EXISTS ${define(column)}`);
  }
  const lines = change.columns.map((column) => define(column) + (column.required ? " NOT NULL" : ""));
  if (change.key.length > 0) lines.push(`PRIMARY KEY (${quoteAll(change.key)})`);
  return [`CREATE TABLE IF NOT EXISTS ${table} (\n  ${lines.join(",\n  ")}\n)`];
}
