import { logOf, trimLog } from "./log.ts";
import { clearMarks, currentOf, markRun } from "./state.ts";
import { teardown } from "./target.ts";

const TRIM_MS = 1000;

/** Runs a pushed version in this process. `sync` is given its config, and resolves when it was asked to stop. */
export async function runPackage<T>(name: string, wanted: string | undefined, sync: (config: string) => Promise<T>) {
  const { version, config } = currentOf(name, wanted);
  // A deploy names the version, and itself sees to what ran before. A service manager does not.
  if (wanted === undefined) await teardown(name);
  markRun(name, version);
  const trimming = setInterval(() => trimLog(logOf(name)), TRIM_MS);
  try {
    const result = await sync(config);
    clearMarks(name, (pid) => pid === process.pid);
    return result;
  } finally {
    clearInterval(trimming);
  }
}
