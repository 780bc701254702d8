import { existsSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import type { DatabaseSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";

const POLL_MS = 100;
const SQLITE_BUSY = 5;

type Release = () => void;

/**
 * Undefined when another has the lock. Node has no file locks of its own, so this borrows SQLite's, which the operating
 * system releases however a process ends. A file that cannot be locked at all counts as ours: the ledger, not this, is
 * what keeps rows from loading twice.
 */
async function tryLock(path: string): Promise<Release | undefined> {
  const { DatabaseSync } = await import("node:sqlite");
  let file: DatabaseSync | undefined;
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    file = new DatabaseSync(path);
    file.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
    return () => file?.close();
  } catch (error) {
    file?.close();
    return (error as { errcode?: number }).errcode === SQLITE_BUSY ? undefined : () => {};
  }
}

/** Waits for the lock. Undefined when `signal` aborts first. */
export async function lockFile(path: string, onWait: () => void, signal?: AbortSignal): Promise<Release | undefined> {
  for (let attempt = 0; !signal?.aborted; attempt++) {
    const release = await tryLock(path);
    if (release) return release;
    if (attempt === 0) onWait();
    await sleep(POLL_MS * (1 + Math.random()));
  }
  return undefined;
}

export async function isLocked(path: string): Promise<boolean> {
  if (!existsSync(path)) return false;
  const release = await tryLock(path);
  release?.();
  return release === undefined;
}
