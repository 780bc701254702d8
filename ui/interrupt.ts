import { EXIT } from "./exit-codes.ts";

const SIGNALS = ["SIGINT", "SIGTERM"] as const;
const SHOW_CURSOR = "\x1b[?25h";

/** `process.exit` would wait for a statement that DuckDB is running, so this dies by SIGINT: 130 to a shell. */
function quit(): never {
  if (process.stdout.isTTY) process.stdout.write(SHOW_CURSOR);
  process.emit("exit", EXIT.interrupted);
  process.removeAllListeners("SIGINT");
  process.kill(process.pid, "SIGINT");
  // A container's first process survives that.
  process.exit(EXIT.interrupted);
}

/** What Ctrl-C does, for a screen that reads keys and so gets no signal from the terminal. */
export const interrupt = (): void => void process.emit("SIGINT");

/** Runs work that can stop cleanly. The first Ctrl-C or SIGTERM aborts its signal; the second ends the process. */
export async function interruptible<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const stop = new AbortController();
  const onSignal = () => (stop.signal.aborted ? quit() : stop.abort());
  for (const name of SIGNALS) process.on(name, onSignal);
  // Should the process end meanwhile, as when its reader leaves, unfinished work must not look done.
  process.exitCode = EXIT.interrupted;
  try {
    return await work(stop.signal);
  } finally {
    process.exitCode = undefined;
    for (const name of SIGNALS) process.off(name, onSignal);
  }
}
