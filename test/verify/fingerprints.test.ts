import { expect, test } from "vitest";
import { canonicalFor, fingerprintOf } from "../../src/verify/fingerprints.ts";

const print = (type, ...cells) =>
  fingerprintOf(
    cells,
    cells.map(() => canonicalFor(type)),
  );

test.each([
  ["decimal", "10", "10.00", "100"],
  ["decimal", "0.5", "0.500", "0.05"],
  ["timestamp", "2022-03-30T10:00:00Z", "2022-03-30T10:00:00.000", "2022-03-30T10:00:00.000001Z"],
  ["float64", "-Infinity", "-inf", "inf"],
  ["float64", "0", "0.0", "NaN"],
  ["json", '{"a":1,"b":[{"d":2,"c":3}]}', '{"b": [{"c": 3, "d": 2}], "\\u0061": 1.0}', '{"a":1,"b":[{"c":2,"d":3}]}'],
  ["json", '{"a":1}', '{ "a": 1 }', '{"keys":["a"],"values":[1]}'],
])("a %s spelled %s or %s is one value, and %s is another", (type, text, same, other) => {
  expect(print(type, same)).toBe(print(type, text));
  expect(print(type, other)).not.toBe(print(type, text));
});

test("a value cannot pass for its neighbour's, or for NULL", () => {
  const rows = [
    ["ab", ""],
    ["a", "b"],
    ["1:a", null],
    ["ab", null],
    ["ab", "-"],
    [null, "ab"],
  ];
  expect(new Set(rows.map((cells) => print("text", ...cells))).size).toBe(rows.length);
});
