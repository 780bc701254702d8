import { transientError } from "../errors.ts";

/** Stops waiting for `work`, which goes on by itself. */
export async function within<T>(ms: number, work: Promise<T>): Promise<T> {
  const late = Promise.withResolvers<never>();
  const giveUp = () => late.reject(transientError("no_answer", `No answer came in ${ms / 1000}s.`, "Try again."));
  const timer = setTimeout(giveUp, ms);
  try {
    return await Promise.race([work, late.promise]);
  } finally {
    clearTimeout(timer);
  }
}
