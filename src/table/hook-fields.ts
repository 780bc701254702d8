import { usageError } from "../errors.ts";
import type { Declaration, Field } from "./types.ts";

/** A column that only a hook fills. */
export const hookField = (name: string, declared: Declaration): Field => ({
  name,
  type: declared.type,
  from: "$hook",
  sourceType: "hook",
  declared,
});

export function assertNoHookField(fields: Field[], table: string): void {
  const field = fields.find(({ from }) => from === "$hook");
  if (!field) return;
  throw usageError(
    "unknown_column",
    `\`columns\` names ${field.name}, which no field fills, and no hook is for table ${table}.`,
    "Add a hook for this table to the connection's `hooks`, or remove the column.",
  );
}
