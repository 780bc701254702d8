import { expect, test } from "vitest";
import { plainLog } from "../../../ui/output/plain.ts";
import { advance, fractionOf, NO_PROGRESS, paceOf } from "../../../src/progress.ts";
import { count, duration, size } from "../../../ui/output/units.ts";

const at = (ms, event) => ({ ...event, connection: "c", time: new Date(ms).toISOString() });
const plan = at(0, { type: "plan", total: 100, measure: "bundles" });
const commit = (ms) => at(ms, { type: "commit", rows: 1000, duplicates: 0, rejected: 0, bytes: 2e6, progress: 1 });
const fold = (events) => events.reduce(advance, NO_PROGRESS);

test("skipped work fills the bar but does not count as speed", () => {
  const progress = fold([plan, at(1, { type: "skip", progress: 48 }), commit(1000), commit(2000)]);
  expect(fractionOf(progress)).toBe(0.5);
  expect(paceOf(progress, 2000)).toEqual({ rowsPerSecond: 1000, bytesPerSecond: 2e6, secondsLeft: 50 });
});

test("the pace sinks during a stall, and is unknown before the first commit", () => {
  expect(paceOf(fold([plan]), 5000)).toBeUndefined();
  expect(paceOf(fold([plan, commit(1000)]), 4000).rowsPerSecond).toBe(250);
});

test("the state stays small, and the pace follows the recent past", () => {
  const slow = Array.from({ length: 1000 }, (_, index) => commit((index + 1) * 1000));
  const quick = Array.from({ length: 200 }, (_, index) => commit(1_000_000 + (index + 1) * 100));
  const progress = fold([plan, ...slow, ...quick]);
  expect(progress.samples).toHaveLength(20);
  expect(paceOf(progress, 1_020_000).rowsPerSecond).toBe(10_000);
});

test("a retry shows until something is committed", () => {
  const retry = at(5, { type: "retry", error: { message: "Gateway down." }, attempt: 1, waitMs: 100 });
  expect(fold([plan, retry])).toMatchObject({ retries: 1, waitingOn: "Gateway down." });
  expect(fold([plan, retry, commit(9)])).toMatchObject({ retries: 1, waitingOn: undefined });
});

test("the plain log tells of progress once a second", () => {
  const lines = [];
  const log = plainLog(({ text }) => lines.push(text));
  for (const event of [plan, ...Array.from({ length: 25 }, (_, index) => commit((index + 1) * 100))]) log(event);
  expect(lines).toEqual([
    "10%, 10 of 100 bundles, 10,000 rows, 10,000 rows/s, 20.0 MB/s, 9s left",
    "20%, 20 of 100 bundles, 20,000 rows, 10,000 rows/s, 20.0 MB/s, 8s left",
  ]);
});

test("units round up into the next one", () => {
  expect([0, 999, 1_234_567].map(count)).toEqual(["0", "999", "1,234,567"]);
  expect([0, 999, 999_999, 1.5e9].map(size)).toEqual(["0 B", "999 B", "1.0 MB", "1.5 GB"]);
  expect([0.123, 2.46, 59.7, 3599.9].map(duration)).toEqual(["0.12s", "2.5s", "1m 0s", "1h 0m"]);
});
