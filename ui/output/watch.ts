import { styleText } from "node:util";
import type { Listener, LoadResult } from "../../src/index.ts";
import { EXIT } from "../exit-codes.ts";
import { interruptible } from "../interrupt.ts";
import { liveView } from "./live.ts";
import type { Mode } from "./mode.ts";
import { plainLog, printNote } from "./plain.ts";
import type { Outcome } from "./result.ts";
import { printJson } from "./streams.ts";
import { STOPPING, summaryOf } from "./wording.ts";

/** One reader of a load's events. */
export interface View {
  listener: Listener;
  /** A stop was asked for, and the load is finishing what it has begun. */
  stopping?(): void;
  close?(): void;
}

function viewFor(mode: Mode, logLevel: string | undefined): View {
  if (mode === "json") return { listener: printJson };
  if (mode === "terminal") return liveView();
  return {
    listener: plainLog((note) => printNote(note, logLevel)),
    stopping: () => printNote({ level: "warning", text: STOPPING }, logLevel),
  };
}

function exitCodeOf({ interrupted, rejected, incomplete }: LoadResult): number {
  if (interrupted) return EXIT.interrupted;
  return rejected + incomplete > 0 ? EXIT.rejects : EXIT.done;
}

/** Runs a load under the view that suits the reader, with Ctrl-C wired to its signal. */
export function watchLoad<Result extends LoadResult>(
  { mode, logLevel }: { mode: Mode; logLevel?: string },
  run: (controls: { signal: AbortSignal; listener: Listener }) => Promise<Result>,
): Promise<Required<Outcome> & { result: Result }> {
  return interruptible(async (signal) => {
    const view = viewFor(mode, logLevel);
    signal.addEventListener("abort", () => view.stopping?.());
    const result = await run({ signal, listener: view.listener }).finally(() => view.close?.());
    const exitCode = exitCodeOf(result);
    const mark = exitCode === EXIT.done ? styleText("green", "✓ ") : styleText("yellow", "! ");
    return { result, exitCode, lines: [(mode === "terminal" ? mark : "") + summaryOf(result)] };
  });
}
