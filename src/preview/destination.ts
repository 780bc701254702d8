import { draftDestination } from "../config/draft.ts";
import type { NewEntry } from "../config/edit.ts";
import { openDestination } from "../destinations/index.ts";

/** Connects and reads the catalog, writing nothing. Resolves to the destination's label. */
export async function checkDestination(entry: NewEntry): Promise<string> {
  const context = { table: "_dlt_loads", readOnly: true, emit: () => {} };
  const destination = await openDestination(draftDestination(entry), context);
  try {
    await destination.describe("target");
    return destination.label;
  } finally {
    await destination.close();
  }
}
