import { expect, test } from "vitest";
import { initialState, reduce } from "../../src/sync/state.ts";
import { blockBundles, servePool } from "../support/kyve.ts";
import { database } from "../support/tables.ts";

test("before a pass ends, a commit is a success and replaced rows count once", async () => {
  const [pool, db] = [await servePool(blockBundles(3, 2)), await database("postgres")];
  await db.load(pool.source("height"), { toBundleId: 1 });
  const { events } = await db.load(pool.source("height"), { force: true });
  const running = events.filter(({ type }) => type !== "finish");
  expect(running.reduce(reduce, { ...initialState("c"), rows: 4, rejected: 0 })).toMatchObject({
    rows: 6,
    lastSuccess: running.findLast(({ type }) => type === "commit").time,
  });
});
