import { once } from "node:events";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { expect, test } from "vitest";
import { dlt, startDlt } from "../../support/executable.ts";
import { scratch } from "../../support/scratch.ts";
import { notesFolder } from "../notes.ts";

async function withDatabase(name = "dlt.duckdb", cwd = scratch()) {
  const instance = await DuckDBInstance.create(join(cwd, name));
  const connection = await instance.connect();
  await connection.run(`create table file as select '${name}' as name`);
  connection.closeSync();
  instance.closeSync();
  return cwd;
}

const query = async (...args) => dlt(["query", ...args], { cwd: await withDatabase(), env: { COLUMNS: "30" } });

test("--json keeps every value exact", async () => {
  const { stdout } = await query(
    "--json",
    `select 1 as a, 9007199254740993 as a, 1.50 as b, 0.12345678901234567890123::decimal(30, 23) as c, 'nan'::double as d,
      true as e, null as f, '{"n":\n9007199254740993}'::json as g, chr(155) as h`,
  );
  expect(stdout).toBe(
    '{"a":1,"a_2":"9007199254740993","b":1.50,"c":"0.12345678901234567890123","d":"NaN","e":true,"f":null,' +
      '"g":{"n": 9007199254740993},"h":"\\u009b"}\n',
  );
});

test("--csv quotes what needs it, and tells NULL from empty text", async () => {
  const { stdout } = await query("--csv", `select 'a"b' as "x,y", null as n, '' as e, 'c\nd' as l`);
  expect(stdout).toBe('"x,y",n,e,l\n"a""b",,"","c\nd"\n');
});

test("a table fits the width", async () => {
  const { stdout } = await query("select repeat('東', 20) as name, 42 as n");
  expect(stdout).toBe(`name${" ".repeat(25)}n\n${"─".repeat(26)}  ──\n${"東".repeat(12)}…   42\n1 row\n`);
});

test("--chart draws a line for times, and says what it needs", async () => {
  const { stdout } = await query("--chart", "select date '2024-01-01' + i::int as day, i from range(3) t(i)");
  expect(stdout).toMatch(/^i by day\n2 ┤.*2024-01-01 +2024-01-03\n$/s);
  expect(await query("--chart", "select 'a' as x")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("x (text)"),
  });
});

test("endless rows stream, and a reader that leaves ends them quietly", async () => {
  const { child, done } = startDlt(["query", "--csv", "select * from range(1e12::bigint)"], {
    cwd: await withDatabase(),
  });
  await once(child.stdout, "data");
  child.stdout.destroy();
  expect(await done).toMatchObject({ code: 0, stderr: "" });
});

test("the default is the config's only destination, and then dlt.duckdb", async () => {
  const cwd = await withDatabase("notes.duckdb", await withDatabase("dlt.duckdb", notesFolder()));
  const database = async () => (await dlt(["query", "--json", "select name from file"], { cwd })).events;
  expect(await database()).toEqual([{ name: "notes.duckdb" }]);
  rmSync(join(cwd, "dlt.yml"));
  expect(await database()).toEqual([{ name: "dlt.duckdb" }]);
});
