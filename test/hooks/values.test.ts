import fc from "fast-check";
import protobuf from "protobufjs";
import { describe, expect, test } from "vitest";
import { jsonText, parseJson } from "../../src/hooks/json.ts";
import { framed } from "../support/frames.ts";
import { DATABASES } from "../support/tables.ts";
import { noticesOf, workshop } from "./support.ts";

const DEFINITION = `syntax = "proto3"; message M {
  int32 id = 1; uint64 big = 2; float ratio = 3; bytes blob = 4; string at = 5; string doc = 6; string price = 7;
  string day = 8; bool flag = 9; string long = 10; optional string absent = 11; string lasts = 12; }`;
const columns = { at: "timestamp", doc: "json", price: "decimal", day: "date", lasts: "duration" };
const DOC = '{"2": 1.50, "1": 12345678901234567890, "e": "\\u00e9"}';
const type = protobuf.parse(DEFINITION).root.lookupType("M");
const message = (id) =>
  type
    .encode(
      type.fromObject({
        id,
        big: "18446744073709551615",
        ratio: 0.1,
        blob: Buffer.of(0, 255),
        at: id === 1 ? "1969-12-31T23:59:59.123456Z" : "2024-05-06T07:08:09Z",
        doc: id === 3 ? "null" : DOC,
        price: "1.25",
        day: "2024-02-29",
        flag: true,
        long: "é".repeat(3000),
        lasts: "PT1.5S",
      }),
    )
    .finish();
const input = (db, more) => db.file(framed([1, 2, 3].map(message)), DEFINITION, { columns: { ...columns, ...more } });
const asText = (db, table) => {
  const names = type.fieldsArray.map(({ name }) => `cast("${name}" as text) as "${name}"`);
  return db.sql(`select ${names.join()} from ${table} order by 1`);
};

describe.each(DATABASES)("%s", (kind) => {
  test("values that hooks leave alone are stored exactly as without them", async () => {
    const db = await workshop(kind);
    await db.load(input(db), { settings: { table: "plain" } });
    const expected = await asText(db, "plain");
    const bodies = ["rows", "rows.map((row) => ({ ...row })).reverse()", "structuredClone(rows)"];
    for (const body of bodies) {
      await db.load(input(db), { settings: db.hooks(body), force: true });
      expect(await asText(db, "t")).toEqual(expected);
    }
  });

  test("changed values go through the casts, also when changed in place or copied", async () => {
    const db = await workshop(kind);
    const more = { copy: "timestamp", n: "int32", seen: { type: "timestamp", format: "unix_ms" } };
    const settings = db.hooks(`rows.slice(0, 1).map((row) => {
      row.doc.added = 1; row.blob[0] = 7; row.copy = row.at; row.at = "2020-01-01 10:00:00"; row.big -= 1n;
      delete row.long;
      return { ...row, n: "42", seen: 1500, price: 2.5, day: new Date("2001-02-03"), absent: { a: 1 } } })`);
    expect(await db.load(input(db, more), { settings })).toMatchObject({ rows: 1, rejected: 0 });
    const [row] = await db.sql(`select cast(doc as text) as doc, cast(big as text) as big, blob, n, seen, "at", "long",
      absent, cast(price as float8) as price, cast(day as text) as day, cast(copy as text) as copy from t`);
    expect(row).toMatchObject({ big: "18446744073709551614", n: 42, long: null, absent: '{"a":1}', price: 2.5 });
    expect(row).toMatchObject({ seen: new Date(1500), at: new Date("2020-01-01T10:00:00Z"), day: "2001-02-03" });
    expect([...row.blob]).toEqual([7, 255]);
    expect(row.copy).toContain(":59.123456");
    expect(row.doc.replaceAll(" ", "")).toMatch(/"1":12345678901234567890,.*"added":1/);
  });
});

test("hooks get friendly values", async () => {
  const db = await workshop("postgres");
  const show = "(_, v) => typeof v === 'bigint' ? v + 'n' : v";
  const settings = db.hooks(`(console.log(JSON.stringify({ ...rows[0], long: rows[0].long.length }, ${show})), rows)`);
  const [printed] = noticesOf(await db.load(input(db), { settings }));
  expect(JSON.parse(printed.replace("hook: ", ""))).toEqual({
    id: 1,
    big: "18446744073709551615n",
    ratio: Math.fround(0.1),
    blob: { type: "Buffer", data: [0, 255] },
    at: "1969-12-31T23:59:59.123Z",
    doc: { 1: "12345678901234567890n", 2: 1.5, e: "é" },
    price: expect.stringMatching(/^1\.250*$/),
    day: "2024-02-29",
    flag: true,
    long: 3000,
    absent: null,
    lasts: "PT1.500S",
    _dlt_unknown: null,
  });
});

test("a value that cannot be stored is a reject that says why", async () => {
  const db = await workshop("postgres");
  const bad = `[1, "x", 2 ** 40, 0.5, new Date(), () => 1, Promise.resolve(), "\\ud800", new Date(NaN)]`;
  const settings = db.hooks(`rows.map((row, at) => ({ ...row, n: ${bad}[at] }))`);
  expect(await db.load(db.notes(9, { columns: { n: "int32" } }), { settings })).toMatchObject({ rows: 1, rejected: 8 });
  const reasons = [
    /"x"/,
    /1099511627776/,
    /0\.5/,
    /timestamp cannot become int32/,
    /function/,
    /Promise/,
    /surrogate/,
    /invalid Date/,
  ];
  expect(await db.column("select reason from _dlt_rejects order by position")).toEqual(
    reasons.map((reason) => expect.stringMatching(reason)),
  );
});

test("parsed JSON gives its own text back until it is changed", () => {
  const property = fc.property(fc.jsonValue(), fc.bigInt({ min: 2n ** 53n, max: 2n ** 80n }), (value, big) => {
    const text = `[ ${JSON.stringify(value, null, 1)}, ${big} ]`;
    const parsed = parseJson(text) as unknown[];
    expect(jsonText(parsed)).toBe(text);
    parsed.shift();
    expect(jsonText(parsed)).toBe(`[${big}]`);
  });
  fc.assert(property, { seed: 6 });
});
