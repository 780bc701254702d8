import type { QueryResult } from "../destinations/destination.ts";
import { type DestinationConfig, openDestination } from "../destinations/index.ts";

/** Runs one read-only statement. Its rows can be read until `use` resolves. `signal` cuts it short. */
export async function query<T>(
  config: DestinationConfig,
  sql: string,
  use: (result: QueryResult) => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  // A destination is opened on a table, though a query may read any.
  const destination = await openDestination(config, { table: "_dlt_loads", readOnly: true, emit: () => {} });
  try {
    signal?.throwIfAborted();
    const cut = Promise.withResolvers<never>();
    signal?.addEventListener("abort", () => cut.reject(signal.reason));
    return await Promise.race([destination.query(sql).then(use), cut.promise]);
  } finally {
    await destination.close();
  }
}
