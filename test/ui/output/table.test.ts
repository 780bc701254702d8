import { stripVTControlCharacters as unstyled } from "node:util";
import fc from "fast-check";
import stringWidth from "string-width";
import { expect, test } from "vitest";
import { printable } from "../../../ui/output/printable.ts";
import { Table } from "../../../ui/output/table.ts";

const anyText = fc.string({ unit: fc.oneof(fc.constantFrom("\x1b", "\n", "\x9b", "東", "👩‍👩‍👧", "e\u0301", "a", " ")) });
const headings = [{ name: "city" }, { name: "n", numeric: true }];

test("wide characters line up, and numbers sit on the right", () => {
  const rows = [
    ["東京都", "7"],
    [null, "1200"],
  ];
  expect(new Table(headings, 80).lines(rows).map(unstyled)).toEqual([
    "city       n",
    "──────  ────",
    "東京都     7",
    "NULL    1200",
  ]);
});

test("text is cut and numbers are not", () => {
  const [, , line] = new Table(headings, 43).lines([["東".repeat(30), "18446744073709551615"]]);
  expect(line).toBe("東東東東東東東東東東…  18446744073709551615");
});

test("columns with no room are named", () => {
  const table = new Table(headings, 20);
  table.lines([["x".repeat(30), "18446744073709551615"]]);
  expect(table.leftOut()).toBe("No room for 1 column: n");
});

test("the headings repeat only when later rows widen a column", () => {
  const table = new Table(headings, 80);
  table.lines([["a", "1"]]);
  expect(table.lines([["b", "2"]])).toEqual(["b     2"]);
  expect(table.lines([["c", "300"]]).map(unstyled)).toEqual(["", "city    n", "────  ───", "c     300"]);
});

test("any data fits any window, with no control character", () => {
  const grid = fc.array(fc.tuple(anyText, anyText, anyText), { minLength: 1 });
  const fits = fc.property(grid, fc.integer({ min: 2, max: 60 }), ([names, ...rows], room) => {
    const table = new Table(
      names.map((name) => ({ name })),
      room,
    );
    for (const line of table.lines(rows).map(unstyled)) {
      expect(stringWidth(line)).toBeLessThanOrEqual(room);
      expect(line).not.toMatch(/\p{Cc}/u);
    }
  });
  fc.assert(fits, { seed: 1 });
});

test("JSON means the same once it is printable", () => {
  const same = fc.property(fc.oneof(anyText, fc.string({ unit: "binary" })), (text) => {
    expect(JSON.parse(printable(JSON.stringify(text)))).toBe(text);
  });
  fc.assert(same, { seed: 1 });
  expect(printable("a\x1b[2J\x9b\u202e\n")).toBe("a\\u001b[2J\\u009b\\u202e\\n");
});
