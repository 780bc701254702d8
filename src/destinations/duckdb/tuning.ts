import { availableParallelism } from "node:os";
import { MIB } from "../../limits.ts";
import type { Chunk } from "../destination.ts";
import { rowCount, runCount } from "./feed.ts";

/** From this size, DuckDB's own rule is to store a transaction at once, and not first in the write-ahead log. */
const CHECKPOINT_BYTES = 16 * MIB;

/**
 * SQL that sets DuckDB up to store these rows quickly. The settings are the whole file's and last until the next load,
 * so they must never matter to anything but speed.
 */
export function tuningFor(chunks: Chunk[]): string {
  // This lets several threads store the feed's runs. Within a run, rows keep their order.
  const always = "SET SESSION preserve_insertion_order = false";
  if (chunks.reduce((sum, { buffers }) => sum + buffers[0].byteLength, 0) < CHECKPOINT_BYTES) {
    return `${always}; RESET checkpoint_threshold; RESET auto_checkpoint_skip_wal_threshold`;
  }
  // DuckDB leaves long text out of its estimate of the size, and would write such rows twice.
  const skipLog = "SET checkpoint_threshold = '1KB'; SET auto_checkpoint_skip_wal_threshold = 0";
  // A thread with nothing to do spins while another works, which matters where there is no core to spare.
  const threads = availableParallelism() <= 2 ? `SET threads = ${runCount(rowCount(chunks))}` : "";
  return `${always}; ${skipLog}; ${threads}`;
}
