import { expect, test } from "vitest";
import { planTable } from "../../src/table/plan.ts";
import { columnOf } from "./cast.ts";

const DECIMAL = { native: "DECIMAL(38,9)", precision: 38, scale: 9 };
const namingBy = (fold) => ({
  fold,
  columnFor: ({ name, type, required }) =>
    columnOf(type, { name, nullable: !required, ...(type === "decimal" && DECIMAL) }),
});
const byLength = namingBy((name) => name.slice(0, 63));
const byCase = namingBy((name) => name.toLowerCase());

const field = (name, rest = {}) => ({ name, type: "text", sourceType: "string", ...rest });
const column = (name, rest = {}) => columnOf("text", { name, ...rest });
const plan = (fields, existing?, rest = {}) =>
  planTable({
    fields: fields.map((each, from) => ({ from, ...each })),
    existing,
    key: [],
    dedup: [],
    formerNames: {},
    naming: byLength,
    ...rest,
  });
const targets = ({ mappings }) => mappings.map((mapping) => [mapping.source, mapping.column.name]);

test("a new table has a column a field, of its declared type", () => {
  const declared = { type: "timestamp" };
  const result = plan([field("id", { numbers: "1" }), field("at", { declared, from: "$input" })], undefined, {
    key: ["id"],
  });
  expect(result.change).toEqual({
    create: true,
    columns: [
      { name: "id", type: "text", required: true },
      { name: "at", type: "timestamp" },
    ],
    key: ["id"],
    dedup: [],
  });
  expect(result.mappings[1]).toEqual({
    source: "$input",
    from: "text",
    declared,
    column: columnOf("timestamp", { name: "at" }),
  });
  expect(result.names).toEqual({ 1: "id" });
});

test("an existing table decides the types, and gains nullable columns", () => {
  const result = plan([field("a"), field("b", { required: true })], [column("other"), column("a", { type: "int32" })]);
  expect(result.change).toEqual({ create: false, columns: [{ name: "b", type: "text" }], key: [], dedup: [] });
  expect(result.mappings.map((mapping) => mapping.column.type)).toEqual(["int32", "text"]);
});

test("names match exactly, then as the database folds them, then in any case where that is clear", () => {
  const long = "x".repeat(70);
  const fields = ["ID", "id", long, "createdAt", "Ab", "aB"].map((name) => field(name));
  const result = plan(
    fields,
    ["id", long.slice(0, 63), "createdat", "ab"].map((name) => column(name)),
  );
  expect(targets(result).map(([, name]) => name)).toEqual(["ID", "id", long.slice(0, 63), "createdat", "Ab", "aB"]);
  expect(result.change.columns.map(({ name }) => name)).toEqual(["ID", "Ab", "aB"]);
});

test("a name that the database cuts is reported", () => {
  expect(plan([field("x".repeat(70))]).notices).toEqual([expect.stringContaining(`cut to "${"x".repeat(63)}"`)]);
});

test("a generated column takes no value", () => {
  const result = plan([field("a"), field("b")], [column("a", { generated: true, nullable: false }), column("b")]);
  expect(targets(result)).toEqual([[1, "b"]]);
  expect(result.notices).toEqual([expect.stringContaining('computes column "a"')]);
  expect(result.change.columns).toEqual([]);
});

test("a renamed field keeps its column, run after run", () => {
  const again = (formerNames) =>
    plan([field("new", { numbers: "2.1" })], [column("old")], { formerNames, dedup: ["new"] });
  const result = again(again({ "2.1": "old" }).names);
  expect(targets(result)).toEqual([[0, "old"]]);
  expect(result).toMatchObject({
    dedup: ["old"],
    change: { columns: [], dedup: ["old"] },
    notices: [expect.stringContaining('"new"')],
  });
});

test("a renamed field gives its column up to a field that has that name", () => {
  const result = plan([field("new", { numbers: "1" }), field("old", { numbers: "2" })], [column("old")], {
    formerNames: { 1: "old" },
  });
  expect(targets(result)).toEqual([
    [0, "new"],
    [1, "old"],
  ]);
  expect(result.names).toEqual({ 1: "new", 2: "old" });
});

test("rounding is pointed out, and allowed only to a scale that the user chose", () => {
  const price = column("a", { type: "decimal", native: "DECIMAL(9,2)", precision: 9, scale: 2 });
  const result = plan([field("a"), field("b", { declared: { type: "decimal" } })], [price]);
  expect(result.notices).toEqual(['Values for column "a" are rounded to fit DECIMAL(9,2).']);
  expect(result.mappings.map(({ exact }) => exact)).toEqual([undefined, true]);
});

test("a NOT NULL column needs no field if it has a default", () => {
  expect(targets(plan([field("a")], [column("id", { nullable: false, hasDefault: true })]))).toEqual([[0, "a"]]);
});

test.each([
  ["column_unfilled", '"id"', [field("a")], [column("id", { nullable: false })], {}],
  ["column_clash", '"id" and "ID"', [field("id"), field("ID")], undefined, { naming: byCase }],
  ["column_clash", "x1", [field(`${"x".repeat(63)}1`), field(`${"x".repeat(63)}2`)], undefined, {}],
  ["bad_cast", 'Column "a"', [field("a", { type: "json" })], [column("a", { type: "int32" })], {}],
  ["bad_format", "unit", [field("a", { type: "int64" })], [column("a", { type: "timestamp" })], {}],
  ["bad_timezone", "Nowhere", [field("a", { declared: { type: "timestamp", timezone: "Nowhere" } })], undefined, {}],
  ["unknown_dedup_column", '"b"', [field("a")], [column("b")], { dedup: ["b"] }],
])("%s: %s", (code, words, fields, existing, rest) => {
  expect(() => plan(fields, existing, rest)).toThrow(
    expect.objectContaining({ kind: "usage", code, message: expect.stringContaining(words) }),
  );
});
