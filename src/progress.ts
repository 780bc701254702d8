import type { Counts, EngineEvent, Measure, Stage } from "./events.ts";

/** The totals at one moment, in milliseconds since the epoch. */
interface Sample {
  at: number;
  rows: number;
  bytes: number;
  /** Progress that took work, so without what was skipped. */
  worked: number;
}

/** One connection's load so far. Its size does not grow with the load. */
export interface Progress extends Counts {
  phase: "starting" | "loading" | "finished";
  route?: { source: string; destination: string; table: string };
  total: number | null;
  measure: Measure;
  done: number;
  skipped: number;
  bytes: number;
  retries: number;
  /** What the load is waiting to try again, until something is committed. */
  waitingOn?: string;
  /** How much each stage has held the load back, with the last few seconds weighing most. */
  holdUps?: Record<Stage, number>;
  samples: Sample[];
}

export const NO_PROGRESS: Progress = {
  phase: "starting",
  total: null,
  measure: "bytes",
  done: 0,
  skipped: 0,
  rows: 0,
  duplicates: 0,
  rejected: 0,
  bytes: 0,
  retries: 0,
  samples: [],
};

/** Rates look back over this many samples, taken at least this far apart. */
const SAMPLES = 20;
const SAMPLE_MS = 500;
/** What is left of the hold-ups so far when new ones come. */
const FADE = 0.8;

function sampled(progress: Progress, time: string): Progress {
  const { rows, bytes, done, skipped, samples } = progress;
  const at = Date.parse(time);
  if (at - (samples.at(-1)?.at ?? -Infinity) < SAMPLE_MS) return progress;
  return { ...progress, samples: [...samples.slice(1 - SAMPLES), { at, rows, bytes, worked: done - skipped }] };
}

/** Folds one connection's events. A `start` begins afresh. */
export function advance(progress: Progress, event: EngineEvent): Progress {
  switch (event.type) {
    case "start":
      return { ...NO_PROGRESS, route: { source: event.source, destination: event.destination, table: event.table } };
    case "plan": {
      const { total, measure } = event;
      return sampled({ ...progress, phase: "loading", total, measure, waitingOn: undefined }, event.time);
    }
    case "skip":
      return { ...progress, done: progress.done + event.progress, skipped: progress.skipped + event.progress };
    case "commit": {
      const totals = {
        done: progress.done + event.progress,
        rows: progress.rows + event.rows,
        duplicates: progress.duplicates + event.duplicates,
        rejected: progress.rejected + event.rejected,
        bytes: progress.bytes + event.bytes,
      };
      return sampled({ ...progress, ...totals, phase: "loading", waitingOn: undefined }, event.time);
    }
    case "stages": {
      const faded = (stage: Stage) => (progress.holdUps?.[stage] ?? 0) * FADE + event[`${stage}Ms`];
      return { ...progress, holdUps: { read: faded("read"), convert: faded("convert"), write: faded("write") } };
    }
    case "retry":
      return { ...progress, retries: progress.retries + 1, waitingOn: event.error.message };
    case "finish":
      return { ...progress, phase: "finished", waitingOn: undefined };
    default:
      return progress;
  }
}

/** From 0 to 1, or undefined while the total is unknown. */
export const fractionOf = ({ done, total }: Progress): number | undefined =>
  total ? Math.min(1, done / total) : undefined;

export interface Pace {
  rowsPerSecond: number;
  bytesPerSecond: number;
  secondsLeft?: number;
}

/** The recent pace, which sinks while a load stalls. Undefined until there is something to measure. */
export function paceOf(progress: Progress, now: number): Pace | undefined {
  const { samples, total, done, skipped } = progress;
  const since = samples.findLast((sample) => sample.bytes < progress.bytes && sample.at <= now - SAMPLES * SAMPLE_MS);
  const first = since ?? samples[0];
  if (!first || now <= first.at || progress.bytes === first.bytes) return undefined;
  const seconds = (now - first.at) / 1000;
  const worked = done - skipped - first.worked;
  return {
    rowsPerSecond: (progress.rows - first.rows) / seconds,
    bytesPerSecond: (progress.bytes - first.bytes) / seconds,
    secondsLeft: total !== null && worked > 0 ? (Math.max(0, total - done) * seconds) / worked : undefined,
  };
}
