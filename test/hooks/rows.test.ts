import { describe, expect, test } from "vitest";
import { ids, longNotes, NOTE } from "../support/frames.ts";
import { blockBundles, servePool } from "../support/kyve.ts";
import { DATABASES } from "../support/tables.ts";
import { noticesOf, workshop } from "./support.ts";

const IDS = "select id from t order by id";
const triple = (second) => `rows.flatMap((row) => [row, { ...row, id: ${second} }, { ...row, id: row.id + 200n }])`;

describe.each(DATABASES)("%s", (kind) => {
  test("dropped and added rows leave a second load, --force and verify right", async () => {
    const db = await workshop(kind);
    const settings = db.hooks(
      "rows.filter((row) => row.id % 2n).map((row) => ({ ...row, next: row.id + 10n }))",
      "rows.flatMap(({ next, ...row }) => [row, { id: next, _dlt_load_id: 0 }])",
    );
    expect((await db.load(db.notes(4), { settings })).rows).toBe(4);
    expect((await db.load(db.notes(4), { settings })).rows).toBe(0);
    expect((await db.load(db.notes(4), { settings, force: true })).rows).toBe(4);
    expect(await db.numbers(IDS)).toEqual([1, 3, 11, 13]);
    expect((await db.verify(db.notes(4), settings)).damage).toEqual([]);
  });

  test("a KYVE row stays tied to its bundle, whatever a hook does to it", async () => {
    const db = await workshop(kind);
    const source = { ...(await servePool(blockBundles(2, 2))).source("height"), columns: { hash: "text" } };
    const settings = db.hooks(`rows.flatMap((row) => [
      { ...row, bundle_id: 9, hash: JSON.parse(row.value).block.block_id.hash }, { height: row.height + 100n }])`);
    expect(noticesOf(await db.load(source, { settings }))).toEqual([expect.stringContaining('changed "bundle_id"')]);
    const rawIds = await db.column("select _dlt_raw_id from t order by height");
    await db.load(source, { settings, force: true });
    expect(await db.numbers("select bundle_id from t order by height")).toEqual([0, 0, 1, 1, 0, 0, 1, 1]);
    expect(await db.column("select _dlt_raw_id from t order by height")).toEqual([...new Set(rawIds)]);
    expect(await db.count("t where length(hash) = 64")).toBe(4);
    expect((await db.verify(source, settings)).damage).toEqual([]);

    await db.load({ ...source, columns: {} }, { force: true });
    expect(await db.numbers("select height from t order by height")).toEqual([1, 2, 3, 4]);
  });

  test("a hook fills the table's own columns, and those that it leaves out get their defaults", async () => {
    const db = await workshop(kind);
    await db.sql(`create table t (id bigint, text varchar(4) not null, needed int not null, free text,
      tag text not null default 'none', twice int generated always as (needed * 2) ${kind === "postgres" ? "stored" : ""})`);
    const settings = db.hooks(`rows.map((row) => ({ ...row, text: "ok",
      ...(row.id !== 3n && { needed: 5 }), ...(row.id === 2n && { tag: "two" }) }))`);
    expect(await db.load(db.notes(4), { settings: { ...settings, dedup: ["id"] } })).toMatchObject({
      rows: 3,
      rejected: 1,
    });
    expect(await db.column("select tag || twice from t order by id")).toEqual(["none10", "two10", "none10"]);
    expect(await db.column("select reason from _dlt_rejects")).toEqual([expect.stringMatching(/"needed".*NOT NULL/)]);
  });

  test("a rejected row replays once, without its siblings", async () => {
    const db = await workshop(kind);
    const source = db.notes(2);
    const broken = db.hooks(triple('row.id === 2n ? "x" : row.id + 100n'));
    expect(await db.load(source, { settings: broken })).toMatchObject({ rows: 5, rejected: 1 });
    for (const settings of [broken, {}, db.hooks("rows.flatMap((row) => [row, row])")]) {
      expect(await db.replay(source, settings)).toMatchObject({ rows: 0, rejected: 1 });
    }
    expect(await db.column("select reason from _dlt_rejects")).toEqual([expect.stringContaining("now make 2")]);
    const mended = db.hooks(triple("row.id + 100n"));
    expect((await db.replay(source, mended)).rows).toBe(1);
    expect((await db.replay(source, mended)).rows).toBe(0);
    expect(await db.numbers(IDS)).toEqual([1, 2, 101, 102, 201, 202]);
    expect((await db.verify(source, mended)).damage).toEqual([]);
  });

  test("a hook sees each row once and in order, also where the database refuses one", async () => {
    const db = await workshop(kind);
    await db.sql("create table t (id bigint check (id <> 7), turn int)");
    const settings = db.hooks("rows.map((row) => ({ ...row, turn: (globalThis.turn = (globalThis.turn ?? 0) + 1) }))");
    const source = db.file(longNotes(ids(1, 100)), NOTE);
    expect(await db.load(source, { settings, threads: 2 })).toMatchObject({ rows: 99, rejected: 1 });
    expect(await db.count("t where id = turn")).toBe(99);
    expect(Buffer.from((await db.column("select raw from _dlt_rejects"))[0])[1]).toBe(7);
  });
});

test("a rejected KYVE event replays without the rest of its block", async () => {
  const db = await workshop("postgres");
  const source = {
    ...(await servePool(blockBundles(1, 1))).source("tendermint_preprocessed"),
    columns: { n: "int32" },
  };
  const hook = (n) => db.hooks(`rows.map((row) => ({ ...row, n: row.type === "tx_result" ? ${n} : 0 }))`);
  expect(await db.load(source, { settings: hook('"x"') })).toMatchObject({ rows: 3, rejected: 1 });
  expect((await db.replay(source, hook("1"))).rows).toBe(1);
  expect(await db.numbers("select n from t order by n")).toEqual([0, 0, 0, 1]);
});

test("a row that is built anew is traced where that is certain, and otherwise kept as JSON", async () => {
  const db = await workshop("postgres");
  const source = db.notes(3, { columns: { n: "int32" } });
  const hook = (n) => `rows.map((row) => ({ id: row.id, n: row.id === 2n ? ${n} : 0 }))`;
  const extra = '[...rows, { id: 9, n: "y" }]';
  expect(await db.load(source, { settings: db.hooks(hook('"x"'), extra) })).toMatchObject({ rows: 2, rejected: 2 });
  expect((await db.replay(source, db.hooks(hook("1"), "[...rows, { id: 9 }]"))).rows).toBe(1);
  expect(await db.numbers(IDS)).toEqual([1, 2, 3]);
  const [{ raw, replayable }] = await db.sql("select raw, replayable from _dlt_rejects");
  expect([JSON.parse(raw).id, replayable]).toEqual(["9", false]);
});

test("a hook may drop every row, and never sees one that could not be read", async () => {
  const db = await workshop("postgres");
  const source = db.file(Buffer.of(2, 8, 1, 2, 18, 9), NOTE);
  const settings = db.hooks("(console.log(rows.length), [])");
  const result = await db.load(source, { settings });
  expect([result.rows, result.rejected, noticesOf(result)]).toEqual([0, 1, ["hook: 1"]]);
  expect(noticesOf(await db.load(source, { settings }))).toEqual([]);
});

test("verify --deep compares what hooks leave alone, and says what it does not", async () => {
  const db = await workshop("postgres");
  const source = db.notes(200, { columns: { luck: "float64" } });
  const lucky = db.hooks("rows.map((row) => ({ ...row, luck: Math.random() }))");
  await db.load(source, { settings: lucky });
  const sound = await db.verify(source, lucky);
  expect([sound.damage, noticesOf(sound)]).toEqual([[], [expect.stringMatching(/^Not compared.*: luck\.$/)]]);
  await db.sql("update t set text = 'edited' where id = 5");
  expect((await db.verify(source, lucky)).damage).toMatchObject([{ missing: 1, surplus: 1 }]);

  const sampling = db.hooks("rows.map((row) => [Math.random(), row]).sort().slice(100).map(([, row]) => row)");
  await db.load(source, { settings: sampling, force: true });
  const counted = await db.verify(source, sampling);
  expect([counted.damage, noticesOf(counted).at(-1)]).toEqual([[], expect.stringContaining("only counted")]);
});
