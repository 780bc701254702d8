import { advance, type Listener, NO_PROGRESS, type Progress } from "../../src/index.ts";
import { print } from "./streams.ts";
import { extentOf, type Note, noteOf, speedOf, tallyOf } from "./wording.ts";

const PROGRESS_MS = 1000;
const PREFIX = { info: "", warning: "Warning: ", error: "Error: " };

/** Warnings and errors go to standard error. */
export function printNote({ level, text }: Note, logLevel?: string, lead = ""): void {
  if (logLevel === "none" && level !== "error") return;
  print([lead + PREFIX[level] + text], level === "info" ? process.stdout : process.stderr);
}

export const progressLine = (progress: Progress, now: number): string =>
  [...extentOf(progress), ...tallyOf(progress), ...speedOf(progress, now)].join(", ");

/** Tells of one connection's load in lines, for a pipe or a log. */
export function plainLog(say: (note: Note) => void): Listener {
  let progress = NO_PROGRESS;
  let toldAt: number | undefined;
  return (event) => {
    progress = advance(progress, event);
    const now = Date.parse(event.time);
    toldAt ??= now;
    const note = noteOf(event);
    if (note) say(note);
    if (event.type !== "commit" || now - toldAt < PROGRESS_MS) return;
    toldAt = now;
    say({ level: "info", text: progressLine(progress, now) });
  };
}
