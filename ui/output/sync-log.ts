import { advance, NO_PROGRESS, type Progress, type Update } from "../../src/index.ts";
import type { Mode } from "./mode.ts";
import { printNote, progressLine } from "./plain.ts";
import { printable } from "./printable.ts";
import { printJson } from "./streams.ts";
import { type Note, noteOf, STOPPING, summaryOf } from "./wording.ts";

/** A pass that goes on for longer says how far it is this often. */
const PROGRESS_MS = 10_000;

/** One reader of a sync. */
export interface SyncView {
  show: (update: Update) => void;
  /** Something about the sync as a whole. */
  notice: (notice: { level: "info" | "warning"; message: string }) => void;
  stopping: () => void;
}

/** What a sync's log says of an event that is `logged`. */
export function syncNoteOf(event: Update["event"]): Note | undefined {
  if (event.type !== "finish") return noteOf(event);
  return { level: "info", text: summaryOf({ ...event, interrupted: false }) };
}

export const syncLog = (mode: Mode, logLevel: string): SyncView => (mode === "json" ? JSON_LOG : plainLog(logLevel));

const JSON_LOG: SyncView = {
  show: ({ event }) => printJson(event),
  notice: (notice) => printJson({ type: "notice", ...notice, time: new Date().toISOString() }),
  stopping: () => {},
};

function plainLog(logLevel: string): SyncView {
  const passes = new Map<string, { progress: Progress; toldAt: number }>();
  const say = (note: Note, connection?: string) => {
    const time = new Date().toISOString().replace(/\.\d+/, "");
    printNote(note, logLevel, connection === undefined ? `${time} ` : `${time} [${printable(connection)}] `);
  };
  return {
    show({ event, logged }) {
      const note = logged || logLevel === "debug" ? syncNoteOf(event) : undefined;
      if (note) say(note, event.connection);
      const now = Date.parse(event.time);
      if (event.type === "pass") passes.set(event.connection, { progress: NO_PROGRESS, toldAt: now });
      const pass = passes.get(event.connection);
      if (!pass) return;
      const progress = (pass.progress = advance(pass.progress, event));
      if (event.type !== "commit" || now - pass.toldAt < PROGRESS_MS) return;
      pass.toldAt = now;
      say({ level: "info", text: progressLine(progress, now) }, event.connection);
    },
    notice: ({ level, message }) => say({ level, text: printable(message) }),
    stopping: () => say({ level: "info", text: STOPPING }),
  };
}
