import { advance, NO_PROGRESS, type Progress, type Update, type Watched } from "../../src/index.ts";
import type { Mode } from "./mode.ts";
import { printNote, progressLine } from "./plain.ts";
import { printable } from "./printable.ts";
import { statusFields } from "./status.ts";
import { printJson } from "./streams.ts";
import { amountOf, counted } from "./units.ts";
import { type Note, noteOf, STOPPING, summaryOf } from "./wording.ts";

/** A pass that goes on for longer says how far it is this often. */
const PROGRESS_MS = 10_000;

/** One reader of a sync. */
export interface SyncView {
  show?: (update: Update) => void;
  /** Something about the sync as a whole. */
  notice: (notice: { level: "info" | "warning"; message: string }) => void;
  stopping?: () => void;
  /** Printable lines to end with. */
  summary?: () => string[];
}

interface SyncLog extends SyncView {
  show: (update: Update) => void;
  /** How a connection stands, for a reader that has missed its earlier events. */
  standing: (watched: Watched) => void;
}

/** What a sync's log says of an event that is `logged`. */
export function syncNoteOf(event: Update["event"]): Note | undefined {
  if (event.type !== "finish") return noteOf(event);
  return { level: "info", text: summaryOf({ ...event, interrupted: false }) };
}

export const syncLog = (mode: Mode, logLevel: string): SyncLog => (mode === "json" ? JSON_LOG : plainLog(logLevel));

const JSON_LOG: SyncLog = {
  show: ({ event }) => printJson(event),
  notice: (notice) => printJson({ type: "notice", ...notice, time: new Date().toISOString() }),
  standing({ state, reach: { pid, config }, error }) {
    const fields = statusFields({ ...state, pid, error });
    printJson({ type: "state", connection: state.name, config, ...fields, time: new Date().toISOString() });
  },
};

function standingLine({ state: { state, rows, rejected, lag, standing, waitingFor }, error }: Watched): string {
  const figures = [
    state[0].toUpperCase() + state.slice(1),
    ...(rows === null ? [] : [counted(rows, "row")]),
    ...(rejected ? [counted(rejected, "reject")] : []),
    ...(lag && standing ? [`${amountOf(lag, standing.measure)} behind`] : []),
  ];
  return printable(`${figures.join(", ")}. ${waitingFor ?? error?.message ?? ""}`.trimEnd());
}

function plainLog(logLevel: string): SyncLog {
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
    standing(watched) {
      const { name, progress } = watched.state;
      passes.set(name, { progress, toldAt: Date.now() });
      say({ level: "info", text: standingLine(watched) }, name);
    },
    notice: ({ level, message }) => say({ level, text: printable(message) }),
    stopping: () => say({ level: "info", text: STOPPING }),
  };
}
