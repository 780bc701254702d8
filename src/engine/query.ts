import type { QueryResult } from "../destinations/destination.ts";
import { type DestinationConfig, openDestination } from "../destinations/index.ts";

/** Runs one read-only statement. Its rows can be read until `use` resolves. */
export async function query<T>(
  config: DestinationConfig,
  sql: string,
  use: (result: QueryResult) => Promise<T>,
): Promise<T> {
  // A destination is opened on a table, though a query may read any.
  const destination = await openDestination(config, { table: "_dlt_loads", readOnly: true, emit: () => {} });
  try {
    return await use(await destination.query(sql));
  } finally {
    await destination.close();
  }
}
