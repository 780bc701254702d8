import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { blockBundles, servePool } from "../support/kyve.ts";
import { DATABASES } from "../support/tables.ts";
import { workshop } from "./support.ts";

const settings = { ingestTime: "seen" };

/** Each gives a source of the first `count` of three rows, whose key is in the column `key`. */
const SOURCES = {
  protobuf: { key: "id", open: async (db) => (count) => db.notes(count) },
  kyve: {
    key: "height",
    open: async () => {
      const [all, pool] = [blockBundles(3, 1), await servePool([])];
      return (count) => (pool.bundles.splice(0, 3, ...all.slice(0, count)), pool.source("height"));
    },
  },
};

describe.each(Object.entries(SOURCES))("%s", (_, { key, open }) => {
  const times = async (db) => (await db.column(`select seen from t order by ${key}`)).map((time) => time.getTime());

  test.each(DATABASES)("a batch load into %s is stamped, and a restart restamps nothing", async (kind) => {
    const db = await workshop(kind);
    const upTo = await open(db);
    const started = Date.now();
    await db.load(upTo(2), { settings });
    const [first, between] = [await times(db), Date.now()];
    expect(first.map((time) => time >= started && time <= between)).toEqual([true, true]);
    await sleep(5);
    await db.load(upTo(3), { settings });
    const second = await times(db);
    expect(second.slice(0, 2)).toEqual(first);
    expect(second[2]).toBeGreaterThan(between);
  });

  test("a replayed reject keeps its first time, which a hook gets too", async () => {
    const db = await workshop("postgres");
    const upTo = await open(db);
    await db.load(upTo(1), { settings });
    await db.sql(`alter table t add constraint odd check (${key} <> 2), add column told timestamptz`);
    await db.load(upTo(3), { settings });
    const [received] = await db.column("select received_at from _dlt_rejects");
    await db.sql("alter table t drop constraint odd");
    await sleep(5);
    await db.replay(upTo(3), { ...settings, ...db.hooks("rows.map((row) => ({ ...row, told: context.receivedAt }))") });
    expect(await db.sql(`select seen, told from t where ${key} = 2`)).toEqual([{ seen: received, told: received }]);
  });

  test("no row is ever without its time", async () => {
    const db = await workshop("postgres");
    const upTo = await open(db);
    await db.load(upTo(1), { settings });
    // The database would refuse a row that came first and got its time afterwards.
    await db.sql("alter table t alter seen set not null");
    expect(await db.load(upTo(3), { settings })).toMatchObject({ rows: 2, rejected: 0 });
  });
});
