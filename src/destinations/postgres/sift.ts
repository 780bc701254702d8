import type { CopyRows } from "./copy-rows.ts";
import { refusalOf, sqlStateOf, type Refusal } from "./errors.ts";
import { usualLockTimeout } from "./pool.ts";
import type { Session } from "./session.ts";
import type { Write } from "./writer.ts";

export const SAVEPOINT = "SAVEPOINT dlt";
export const RELEASE = "RELEASE dlt";
export const UNDO = "ROLLBACK TO dlt";

export const isLockTimeout = (error: unknown): boolean => sqlStateOf(error) === "55P03";

/** Well under the usual timeout, so that a writer that waits for another's row can do something about it. */
export const briefLockTimeout = ({ settings }: Session): string =>
  `SET LOCAL lock_timeout = ${Math.ceil(Math.min(settings.timeoutMs / 4, 500))}`;

/** Writes all of the rows, or none and says why. */
type Attempt = (rows: Uint32Array) => Promise<Refusal | undefined>;

/**
 * Writes every row that the server takes, in order. A window is about twice the distance between the last two refused
 * rows, so each row is sent only a few times however many are refused.
 */
async function sweep(rows: Uint32Array, attempt: Attempt, refused: Map<number, Refusal>): Promise<void> {
  let window = rows.length;
  let lastRefused = -1;
  /** What is known from the last failure: a row before `end` is refused, and if `exact`, it is the last of them. */
  let known: { end: number; exact: boolean; refusal: Refusal } | undefined;
  for (let at = 0; at < rows.length;) {
    if (known?.exact && known.end === at + 1) {
      refused.set(rows[at], known.refusal);
      window = 2 * (at - lastRefused) - 1;
      lastRefused = at++;
      known = undefined;
      continue;
    }
    let end = Math.min(at + window, rows.length);
    if (known) end = known.exact ? known.end - 1 : Math.ceil((at + known.end) / 2);
    const refusal = await attempt(rows.subarray(at, end));
    if (refusal) {
      const index = end - at === 1 ? 0 : (refusal.index ?? -1);
      const exact = index >= 0 && index < end - at;
      known = { end: exact ? at + index + 1 : end, exact, refusal };
    } else {
      if (!known) window *= 2;
      else if (known.end === end) known = undefined;
      at = end;
    }
  }
}

/**
 * Writes the chosen rows but for those that the server refuses, and gives the reasons by row. `unblock` is called
 * whenever another transaction's row has been in the way for a moment.
 */
export async function sift(
  session: Session,
  write: Write,
  source: CopyRows,
  rows: Uint32Array,
  unblock: () => void = () => {},
): Promise<Map<number, string>> {
  // An attempt's savepoint is settled in the round trip that starts the next.
  let pending = [briefLockTimeout(session), SAVEPOINT];
  let settle: string[] = [];
  const attempt: Attempt = async (some) => {
    let deadline: number | undefined;
    for (;;) {
      try {
        await write(source.pick(some), pending);
        [pending, settle] = [[RELEASE, SAVEPOINT], [RELEASE]];
        return undefined;
      } catch (error) {
        [pending, settle] = [[UNDO], [UNDO, RELEASE]];
        const refusal = refusalOf(error);
        if (refusal) return refusal;
        deadline ??= performance.now() + session.settings.timeoutMs;
        if (!isLockTimeout(error) || performance.now() > deadline) throw error;
        unblock();
      }
    }
  };

  const refused = new Map<number, Refusal>();
  await sweep(rows, attempt, refused);
  // A row may refer to a later one of the same table, which a window cut it off from.
  const orphans = [...refused].filter(([, { orphan }]) => orphan).map(([row]) => row);
  for (const row of orphans) refused.delete(row);
  await sweep(Uint32Array.from(orphans).reverse(), attempt, refused);
  await session.script(...settle, usualLockTimeout(session));
  return new Map([...refused].map(([row, { reason }]) => [row, reason]));
}
