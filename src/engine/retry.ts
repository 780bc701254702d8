import { setTimeout as sleep } from "node:timers/promises";
import { type Advice, isTransient, reportOf } from "../errors.ts";
import type { Emit } from "../events.ts";

const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 15_000;

export type Retry = <T>(work: () => Promise<T>) => Promise<T>;

/**
 * Repeats work that fails transiently until `patienceMs` has passed since its first failure. It backs off, for longer
 * if the server asks.
 */
export function retrier(patienceMs: (advice: Advice) => number, signal: AbortSignal, emit: Emit): Retry {
  return async (work) => {
    let firstFailure: number | undefined;
    for (let attempt = 1; ; attempt++) {
      try {
        return await work();
      } catch (error) {
        if (!isTransient(error)) throw error;
        firstFailure ??= performance.now();
        const left = firstFailure + patienceMs(error.advice) - performance.now();
        if (left <= 0) throw error;
        signal.throwIfAborted();
        const backoff = Math.min(FIRST_WAIT_MS * 2 ** (attempt - 1), LONGEST_WAIT_MS);
        const { retryAfterMs = 0 } = error.advice;
        const waitMs = Math.ceil(Math.min(Math.max(backoff * (0.75 + Math.random() / 2), retryAfterMs), left));
        emit({ type: "retry", error: reportOf(error), attempt, waitMs });
        await sleep(waitMs, undefined, { signal });
      }
    }
  };
}
