import { usageError } from "../../errors.ts";
import type { Faults } from "../batch.ts";
import { textAt } from "../render.ts";
import type { ColumnType, Declaration, TableColumn } from "../types.ts";
import type { Vector } from "../vector.ts";
import { conversion } from "./conversions.ts";
import { chain, type Step } from "./step.ts";

/** Plain data, so that it can go to worker threads. */
export interface CastSpec {
  from: ColumnType;
  declared?: Declaration;
  column: TableColumn;
}

export type Cast = (vector: Vector, length: number, faults: Faults) => Vector;

export function compileCast({ from, declared, column }: CastSpec): Cast {
  const steps: Step[] = [];
  for (const target of [declared ?? { type: from }, { type: column.type }]) {
    if (target.type === from) continue;
    const step = conversion(from, target);
    if (!step)
      throw usageError(
        "bad_cast",
        `Column "${column.name}": ${from} cannot become ${target.type}.`,
        "Choose another type.",
      );
    steps.push(step);
    from = target.type;
  }
  const run = chain(...steps);
  return (vector, length, faults) =>
    run(vector, length, (row, problem) => {
      if (!faults.has(row)) faults.set(row, `Column "${column.name}": ${textAt(vector, row)} ${problem}`);
    });
}
