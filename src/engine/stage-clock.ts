import type { Stage, StageTimes } from "../events.ts";

const REPORT_MS = 1000;

/** Adds up how long each stage holds a load back. It is told of each change, and reports at most once a second. */
export function stageClock(report: (times: StageTimes) => void): (holding: Stage) => void {
  let times = { readMs: 0, convertMs: 0, writeMs: 0 };
  let current: Stage = "read";
  let since = performance.now();
  let reportedAt = since;
  return (holding) => {
    const now = performance.now();
    times[`${current}Ms`] += now - since;
    [current, since] = [holding, now];
    if (now - reportedAt < REPORT_MS) return;
    const { readMs, convertMs, writeMs } = times;
    report({ readMs: Math.round(readMs), convertMs: Math.round(convertMs), writeMs: Math.round(writeMs) });
    [times, reportedAt] = [{ readMs: 0, convertMs: 0, writeMs: 0 }, now];
  };
}
