import type { ErrorReport } from "./errors.ts";

export interface Counts {
  rows: number;
  /** Rows left out because an earlier row has their `dedup` key. */
  duplicates: number;
  rejected: number;
}

export interface LoadResult extends Counts {
  /** Inputs that end inside a frame. The frame loads once it is whole. */
  incomplete: number;
  /** Input bytes loaded, once inflated. */
  bytes: number;
  seconds: number;
  /** True when a stop was asked for before the source's end. */
  interrupted: boolean;
}

/** What a load says while it runs. All of it is plain data. */
export type LoadEvent =
  | { type: "start"; source: string; destination: string; table: string }
  /** How much there is to do. `total` is null for a stream of unknown length. */
  | { type: "plan"; total: number | null; measure: "bundles" | "bytes" }
  /** Work in the plan that turned out to be loaded already. */
  | { type: "skip"; progress: number }
  /** A transaction is durable. `progress` is its share of the plan's total. */
  | ({ type: "commit"; ranges: CommittedRange[]; bytes: number; storedBytes: number; progress: number } & Counts)
  /** Tables, columns or an index were added. */
  | { type: "schema"; message: string }
  | { type: "notice"; level: "info" | "warning"; message: string }
  | { type: "retry"; error: ErrorReport; attempt: number; waitMs: number }
  /** One input could not be loaded. The others go on, and the run fails at its end. */
  | { type: "problem"; error: ErrorReport }
  | { type: "incomplete"; origin: string; offset: number; message: string }
  | ({ type: "finish" } & LoadResult);

export interface CommittedRange {
  origin: string;
  start: number;
  end: number;
}

/** An event as listeners get it. `time` is in ISO 8601. */
export type EngineEvent = LoadEvent & { connection: string; time: string };

export type Emit = (event: LoadEvent) => void;
export type Listener = (event: EngineEvent) => void;

export function emitterFor(connection: string, listener: Listener | undefined): Emit {
  return (event) => {
    try {
      listener?.({ ...event, connection, time: new Date().toISOString() });
    } catch {
      // A broken view must not stop a load.
    }
  };
}
