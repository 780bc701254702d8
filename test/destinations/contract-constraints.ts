import fc from "fast-check";
import { expect, test } from "vitest";
import { contents, created, duplicate, existing, load, open, refused, select } from "./contract-support.ts";

/** What inserting rows of (id, key, code, amount) one at a time would do. */
function oneByOne(rows, stored) {
  return rows.flatMap((row, index) => {
    const clashes = (column) => row[column] !== null && stored.some((other) => other[column] === row[column]);
    if (clashes(1)) return [duplicate(index)];
    if (clashes(2) || row[3] < 0) return [refused(index)];
    stored.push(row);
    return [];
  });
}

export function dedupCases(fresh) {
  test("the first row with a key wins, within a load and across loads, and NULL is no key", async () => {
    const dedup = ["day", "name"];
    const destination = await created(await fresh(), { id: "int32", day: "date", name: "text" }, { dedup });
    const first = [
      [0, 1, "a"],
      [1, 1, "a"],
      [2, 1, "A"],
      [3, null, "a"],
    ];
    const second = [
      [4, null, "a"],
      [5, 1, "A"],
      [6, 2, "a"],
    ];
    expect(await load(destination, [first, second], { dedup })).toEqual([duplicate(1), duplicate(1, 1)]);
    expect(
      await load(
        destination,
        [
          [
            [7, 2, "a"],
            [8, null, "a"],
            [9, 2, ""],
          ],
        ],
        { dedup },
      ),
    ).toEqual([duplicate(0)]);
    expect((await contents(destination)).map(([id]) => Number(id))).toEqual([0, 2, 3, 4, 6, 8, 9]);
  });

  test("dedup on the primary key counts duplicates, and rejects nothing", async () => {
    const dedup = ["id"];
    const destination = await created(await fresh(), { id: "uuid" }, { key: dedup, dedup });
    const row = ["80000000-0000-4000-8000-00000000000a"];
    expect(await load(destination, [[row, row]], { dedup })).toEqual([duplicate(1)]);
    expect(await load(destination, [[row]], { dedup })).toEqual([duplicate(0)]);
    expect(await contents(destination)).toEqual([row]);
  });

  test("two loaders at once store a key once", async () => {
    const [config, dedup] = [await fresh(), ["id"]];
    const both = [await created(config, { id: "int32" }, { dedup }), await open(config)];
    const rows = Array.from({ length: 5000 }, (_, id) => [id]);
    const leftOut = await Promise.all(both.map((each) => load(each, [rows], { dedup })));
    expect(leftOut.flat()).toEqual(rows.map(([id]) => duplicate(id)));
    expect(await select(both[0], "SELECT count(*), count(DISTINCT id) FROM t")).toEqual([["5000", "5000"]]);
  });
}

export function constraintCases(fresh) {
  test("each kind of constraint costs only the row that breaks it", async () => {
    const destination = await existing(
      await fresh(),
      "CREATE TABLE owners (id int PRIMARY KEY)",
      "INSERT INTO owners VALUES (1)",
      `CREATE TABLE t (id int PRIMARY KEY, name text NOT NULL, age int CHECK (age >= 0), code text UNIQUE,
        owner int REFERENCES owners (id))`,
      "CREATE UNIQUE INDEX by_name ON t (lower(name))",
      "INSERT INTO t VALUES (0, 'zero', 0, 'z', NULL)",
    );
    const first = [
      [1, "one", null, null, 1],
      [2, null, 1, null, null],
      [3, "three", -1, null, null],
      [4, "four", 1, "z", null],
    ];
    const second = [
      [1, "again", 1, null, null],
      [5, "five", 1, null, 2],
      [6, "ZERO", 1, null, null],
      [null, "no id", 1, null, null],
      [3, "Three", 3, null, null],
    ];
    expect(await load(destination, [first, [], second])).toEqual([
      refused(1, /name/),
      refused(2, /age/),
      refused(3, /code/),
      refused(0, /id|pkey/, 2),
      refused(1, /owner/, 2),
      refused(2, /by_name/, 2),
      refused(3, /id/, 2),
    ]);
    expect(await select(destination, "SELECT name FROM t ORDER BY id")).toEqual([["zero"], ["one"], ["Three"]]);
  });

  test("a check that cannot be computed refuses the row", async () => {
    const destination = await existing(await fresh(), "CREATE TABLE t (code text CHECK (CAST(code AS int) > 0))");
    expect(await load(destination, [[["1"], ["x"], ["2"]]])).toEqual([refused(1)]);
    expect(await contents(destination)).toEqual([["1"], ["2"]]);
  });

  test("a load does what inserting its rows one by one would do", async () => {
    const destination = await existing(
      await fresh(),
      "CREATE TABLE t (id int, key int, code int UNIQUE, amount int CHECK (amount >= 0))",
    );
    const small = fc.option(fc.nat(7));
    const anyLoad = fc.array(fc.tuple(small, small, fc.integer({ min: -1, max: 2 })), { maxLength: 12 });
    const property = fc.asyncProperty(anyLoad, anyLoad, async (...loads) => {
      await destination.run("DELETE FROM t");
      const stored = [];
      let id = 0;
      for (const list of loads) {
        const rows = list.map((row) => [id++, ...row]);
        expect(await load(destination, [rows], { dedup: ["key"] })).toEqual(oneByOne(rows, stored));
      }
      expect(await contents(destination)).toEqual(stored.map((row) => row.map((value) => value?.toString() ?? null)));
    });
    await fc.assert(property, { seed: 1, numRuns: 15 });
  });
}
