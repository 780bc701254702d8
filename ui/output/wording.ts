import { type Counts, type EngineEvent, fractionOf, type LoadResult, paceOf, type Progress } from "../../src/index.ts";
import { printable } from "./printable.ts";
import { count, counted, duration, size } from "./units.ts";

/** Something worth keeping on the screen or in a log. Its text is printable. */
export interface Note {
  level: "info" | "warning" | "error";
  text: string;
}

export const STOPPING = "Stopping once the work in flight is committed. Ctrl-C again quits at once.";

const note = (level: Note["level"], text: string): Note => ({ level, text: printable(text) });

export function noteOf(event: EngineEvent): Note | undefined {
  switch (event.type) {
    case "start":
      return note("info", `Loading ${event.source} into ${event.table} (${event.destination})`);
    case "schema":
      return note("info", event.message);
    case "notice":
      return note(event.level, event.message);
    case "incomplete":
      return note("warning", event.message);
    case "retry":
      return note("warning", `${event.error.message} Trying again in ${duration(event.waitMs / 1000)}.`);
    case "problem":
      return note("error", `${event.error.message} ${event.error.hint}`);
    case "blocked":
      return note("info", `${event.message} Waiting for it to finish.`);
    case "late":
      return note("info", event.message);
    case "failed": {
      const { message, hint } = event.error;
      return note(
        "error",
        `${message} ${hint} ${event.retryMs === null ? "Waiting for the next run." : "Still trying."}`,
      );
    }
    case "paused":
      return note("info", "Paused.");
    default:
      return undefined;
  }
}

const leftOut = ({ duplicates, rejected }: Counts): string[] => [
  ...(duplicates > 0 ? [counted(duplicates, "duplicate")] : []),
  ...(rejected > 0 ? [`${count(rejected)} rejected`] : []),
];

/** Such as "42%" and "3 of 7 bundles". */
export function extentOf(progress: Progress): string[] {
  const { done, total, measure, bytes } = progress;
  const fraction = fractionOf(progress);
  if (total === null || fraction === undefined) return [size(bytes)];
  const amount =
    measure === "bytes"
      ? `${size(done)} of ${size(total)}`
      : `${count(done)} of ${counted(total, measure === "offsets" ? "offset" : "bundle")}`;
  return [`${Math.floor(fraction * 100)}%`, amount];
}

export function tallyOf(progress: Progress): string[] {
  const { rows, retries } = progress;
  const retried = retries > 0 ? [`${count(retries)} ${retries === 1 ? "retry" : "retries"}`] : [];
  return [counted(rows, "row"), ...leftOut(progress), ...retried];
}

export function speedOf(progress: Progress, now: number): string[] {
  const pace = paceOf(progress, now);
  if (!pace) return [];
  const left = pace.secondsLeft === undefined ? [] : [`${duration(Math.ceil(pace.secondsLeft))} left`];
  return [`${count(pace.rowsPerSecond)} rows/s`, `${size(pace.bytesPerSecond)}/s`, ...left];
}

export function summaryOf(result: LoadResult): string {
  const { rows, bytes, seconds, incomplete, interrupted } = result;
  const extras = [
    ...leftOut(result),
    ...(result.tombstones ? [counted(result.tombstones, "tombstone")] : []),
    ...(incomplete > 0 ? [counted(incomplete, "incomplete input")] : []),
  ];
  const tail = extras.length > 0 ? `; ${extras.join(", ")}` : "";
  if (interrupted) return `Stopped after ${counted(rows, "row")}${tail}. Run it again to load the rest.`;
  if (rows === 0 && tail === "") return "Nothing new to load.";
  return `Loaded ${counted(rows, "row")} (${size(bytes)}) in ${duration(seconds)}${tail}.`;
}
