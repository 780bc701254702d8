import fc from "fast-check";
import { expect, test } from "vitest";
import { compileCast } from "../../src/table/casts/index.ts";
import { textAt } from "../../src/table/render.ts";
import { COLUMN_TYPES } from "../../src/table/types.ts";
import { vectorOf } from "../../src/table/values.ts";
import { castText, columnOf, fault, holds } from "./cast.ts";

const UUID = "123e4567-e89b-12d3-a456-426614174000";
const HEX = UUID.replaceAll("-", "");

test.each([
  ["text", "bool", " TRUE ", "true"],
  ["text", "bool", "n", "false"],
  ["text", "bool", "nope", fault("neither")],
  ["int64", "bool", 1, "true"],
  ["int64", "bool", 2 ** 32 + 1, fault("neither")],
  ["bool", "int32", true, "1"],
  ["text", "json", '{"a": 9007199254740993}', '{"a": 9007199254740993}'],
  ["text", "json", "{a: 1}", fault("not valid JSON")],
  ["bytes", "json", Buffer.from("[1]"), "[1]"],
  ["float64", "json", NaN, '"NaN"'],
  ["float64", "json", 1.5, "1.5"],
  ["date", "json", 0, '"1970-01-01"'],
  ["bytes", "text", Buffer.from("né"), "né"],
  ["bytes", "text", Buffer.of(0x61, 0xff), fault("\\x61ff is not valid UTF-8")],
  ["text", "bytes", " a", "\\x2061"],
  ["text", "uuid", UUID.toUpperCase(), UUID],
  ["text", "uuid", HEX, UUID],
  ["text", "uuid", UUID.replace("e", "g"), fault("not a UUID")],
  ["text", "uuid", "sixteen letters!", fault("not a UUID")],
  ["bytes", "uuid", Buffer.from(HEX, "hex"), UUID],
  ["bytes", "uuid", Buffer.alloc(15), fault("16 bytes")],
  ["uuid", "bytes", UUID, `\\x${HEX}`],
])("%s to %s of %j", (from, to, value, result) => expect(castText(from, to, value)).toEqual(result));

test.each(COLUMN_TYPES)("empty text as %s", (to) => expect(castText("text", to, "")).toBe(to === "text" ? "" : null));

test.each([
  ["int64", "int32", { range: [-32768, 32767] }, 32767, "32767"],
  ["int64", "int32", { range: [-32768, 32767] }, 32768, fault("-32768 to 32767")],
  ["text", "text", { maxLength: 3 }, "é😀a", "é😀a"],
  ["text", "text", { maxLength: 3 }, "é😀ab", fault("too long")],
  ["text", "text", { labels: ["RED", "TAN"] }, "TAN", "TAN"],
  ["text", "text", { labels: ["RED", "TAN"] }, "", null],
  ["text", "text", { labels: ["RED", "TAN"] }, "red", fault("RED, TAN")],
  ["text", "int32", { nullable: false }, "", fault("NOT NULL")],
  ["int32", "int32", { nullable: false }, null, fault("NOT NULL")],
  ["timestamp", "timestamp", { scale: 0 }, -400_000, "1970-01-01T00:00:00Z"],
])("%s to %s with %j of %j", (from, to, limits, value, result) =>
  expect(castText(from, columnOf(to, limits), value)).toEqual(result),
);

test("a value passes through its declared type on the way to the column's", () => {
  expect(castText("text", "text", "03/31/2022", { type: "date", format: "MM/dd/yyyy" })).toBe("2022-03-31");
  expect(castText("text", "float64", "1.5", { type: "int32" })).toEqual(fault("whole"));
});

test("a reason names the column and shows the start of the value, with no control character", () => {
  expect(castText("text", "int32", `\0${"x".repeat(1000)}`)).toEqual({
    reason: `Column "c": "\\u0000${"x".repeat(59)}…" is not an integer. Correct it at the source, or load the field into a text column.`,
  });
});

test("a vector that needs nothing comes back itself", () => {
  const vector = vectorOf("text", ["a", "b"]);
  const column = columnOf("text", { nullable: false, maxLength: 1 });
  expect(compileCast({ from: "text", declared: { type: "text" }, column })(vector, 2, new Map([[0, "bad"]]))).toBe(
    vector,
  );
});

const SAMPLES = { text: " 1 ", bytes: Buffer.from("1"), json: "1", decimal: "1.5", uuid: UUID };

test("every pair of types is refused at once, or casts with its input and earlier faults untouched", () => {
  let pairs = 0;
  for (const from of COLUMN_TYPES) {
    for (const to of COLUMN_TYPES) {
      let cast;
      try {
        cast = compileCast({ from, column: columnOf(to, { nullable: false }) });
      } catch (error) {
        expect(error).toMatchObject({ kind: "usage", message: expect.stringContaining('Column "c"') });
        continue;
      }
      const build = () => {
        const vector = vectorOf(from, [SAMPLES[from] ?? 1, SAMPLES[from] ?? 1, null, null]);
        if ("ends" in vector) vector.ends[0] = 2 ** 32 - 1;
        return vector;
      };
      const vector = build();
      const faults = new Map([[0, "earlier"]]);
      expect(cast(vector, 3, faults).type).toBe(to);
      expect(vector).toEqual(build());
      expect([faults.get(0), faults.has(2), faults.has(3)]).toEqual(["earlier", true, false]);
      pairs++;
    }
  }
  expect(pairs).toBeGreaterThan(100);
});

test("a text is read the same whatever bytes follow it", () =>
  holds(
    fc.property(
      fc.constantFrom(...COLUMN_TYPES),
      fc.constantFrom("2022-03-31 12:00:00.5 PM +02:00", "-12.50e3", "P1DT2H3.5S", "12:00:00.5Z", "false", UUID),
      fc.nat(36),
      (to, whole, cut) => {
        const vector = vectorOf("text", [whole]);
        vector.ends[0] = Math.min(cut, whole.length);
        const faults = new Map();
        const result = compileCast({ from: "text", column: columnOf(to) })(vector, 1, faults);
        expect(faults.has(0) ? { reason: faults.get(0) } : textAt(result, 0)).toEqual(
          castText("text", to, whole.slice(0, cut)),
        );
      },
    ),
  ));
