import { join } from "node:path";
import { expect, test } from "vitest";
import { until, writeFiles } from "../packages/support.ts";
import { dlt, startDlt } from "../support/executable.ts";
import { NOTE, notes } from "../support/frames.ts";
import { blockBundles, servePool } from "../support/kyve.ts";
import { database, range } from "../support/tables.ts";

const protobuf = { definition: NOTE };
const shard = (flags, index) => startDlt(["load", ...flags, "--shard", `${index}/3`, "--json"]);

test("shards of a pool run at once on one machine, and a killed one resumes", async () => {
  const db = await database("postgres");
  const pool = await servePool(blockBundles(12, 5));
  const flags = db.flags(pool.source("height"));
  // Shard 0 never gets its third bundle, and the others must not wait for it.
  pool.fault = (id) => id === 6;
  const [doomed, ...others] = range(0, 3).map((index) => shard(flags, index));
  const results = await Promise.all(others.map(async ({ done }) => (await done).result));
  expect(results.map(({ rows }) => rows)).toEqual([20, 20]);
  await until(async () => (await db.count()) > 40);
  doomed.child.kill("SIGKILL");
  expect((await doomed.done).signal).toBe("SIGKILL");
  pool.fault = undefined;
  expect((await shard(flags, 0).done).code).toBe(0);
  expect(await db.numbers("select height from t order by 1")).toEqual(range(1, 61));
});

test("shards share out files, and leave nothing for a whole load", async () => {
  const db = await database("postgres");
  writeFiles(db.directory, Object.fromEntries(range(0, 12).map((n) => [`data/${n}.pb`, notes(n * 10, n * 10 + 9)])));
  const flags = db.flags({ type: "file", path: join(db.directory, "data"), protobuf });
  const results = await Promise.all(range(0, 3).map(async (index) => (await shard(flags, index).done).result));
  expect(results.map(({ rows }) => rows > 0)).toEqual([true, true, true]);
  expect((await dlt(["load", ...flags, "--json"])).result.rows).toBe(0);
  expect(await db.numbers("select id from t order by 1")).toEqual(range(0, 120));
});

test.each([
  ["3/3", { type: "file", path: "a.pb" }, "bad_usage"],
  ["1", { type: "file", path: "a.pb" }, "bad_usage"],
  ["0/2", { type: "file", path: "-" }, "bad_shard"],
  ["0/2", { type: "command", run: "true" }, "bad_shard"],
])("--shard %s of %j is refused", async (part, source, code) => {
  const flags = (await database("duckdb")).flags({ ...source, protobuf });
  expect(await dlt(["load", ...flags, "--shard", part, "--json"])).toMatchObject({
    code: 2,
    result: { error: { code } },
  });
});
