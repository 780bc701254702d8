import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import type { DatabaseSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 100;
const SQLITE_BUSY = 5;

/**
 * Waits for the lock on a file, and gives the way to release it. The operating system releases it too, however the
 * process ends. Node has no file locks of its own, so this borrows SQLite's. Where the file cannot be locked at all,
 * or once `signal` aborts, it goes ahead without: the ledger, not this, is what keeps rows from loading twice.
 */
export async function lockFile(path: string, onWait: () => void, signal?: AbortSignal): Promise<() => void> {
  const { DatabaseSync } = await import("node:sqlite");
  for (let attempt = 0; !signal?.aborted; attempt++) {
    let file: DatabaseSync | undefined;
    try {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      file = new DatabaseSync(path);
      file.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
      return () => file?.close();
    } catch (error) {
      file?.close();
      if ((error as { errcode?: number }).errcode !== SQLITE_BUSY) break;
    }
    if (attempt === 0) onWait();
    await sleep(POLL_MS * (1 + Math.random()));
  }
  return () => {};
}
