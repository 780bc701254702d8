import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { compileCast } from "../../src/table/casts/index.ts";
import { vectorOf } from "../../src/table/values.ts";
import { castText, castValue, columnOf, fault, holds } from "./cast.ts";

const BOUNDS = {
  int32: [-(2n ** 31n), 2n ** 31n - 1n],
  int64: [-(2n ** 63n), 2n ** 63n - 1n],
  uint64: [0n, 2n ** 64n - 1n],
};
const integerType = fc.constantFrom(...Object.keys(BOUNDS));
const nearPowerOfTwo = fc
  .tuple(fc.integer({ min: 0, max: 66 }), fc.integer({ min: -2, max: 2 }), fc.constantFrom(1n, -1n))
  .map(([bits, step, sign]) => sign * 2n ** BigInt(bits) + BigInt(step));
const integer = fc.oneof(nearPowerOfTwo, fc.bigInt(-(2n ** 65n), 2n ** 65n));
const fits = (type, value) => value >= BOUNDS[type][0] && value <= BOUNDS[type][1];
const typed = fc.tuple(integerType, integer).filter(([type, value]) => fits(type, value));
const expected = (type, value) => (fits(type, value) ? String(value) : fault(`out of range for ${type}`));

describe("integers", () => {
  test("keep their value between types, or are refused", () =>
    holds(
      fc.property(
        typed,
        integerType,
        ([from, value], to) => void expect(castText(from, to, value)).toEqual(expected(to, value)),
      ),
    ));

  test("come from text exactly", () =>
    holds(
      fc.property(
        integer,
        integerType,
        (value, to) => void expect(castText("text", to, String(value))).toEqual(expected(to, value)),
      ),
    ));

  test("come from whole floats exactly", () =>
    holds(
      fc.property(integer.map(Number), integerType, (value, to) => {
        expect(castText("float64", to, value)).toEqual(expected(to, BigInt(value)));
      }),
    ));

  test("become digits, and a float64 only when it holds them", () =>
    holds(
      fc.property(typed, ([from, value]) => {
        for (const to of ["text", "decimal", "json"]) expect(castText(from, to, value)).toBe(String(value));
        const asFloat = BigInt(Number(value)) === value ? Number(value) : fault("more digits than float64");
        expect(castValue(from, "float64", value)).toEqual(asFloat);
      }),
    ));

  test.each([
    [" +12 ", "12"],
    ["12.00", "12"],
    ["1.5e3", "1500"],
    ["-0", "0"],
    ["0".repeat(40) + "7", "7"],
    ["  ", null],
    ["1.5", fault("not a whole number")],
    ["9".repeat(400), fault("out of range")],
    ...["-", "0x10", "1,000", "1 2", "1e", "NaN"].map((text) => [text, fault("not an integer")]),
  ])("%j as int64", (text, result) => expect(castText("text", "int64", text)).toEqual(result));

  test.each([1.5, NaN, Infinity])("%d is no integer", (value) =>
    expect(castText("float64", "int64", value)).toEqual(fault("whole")),
  );

  test("uint64 to int64 reuses the words", () => {
    const vector = vectorOf("uint64", [1n]);
    const result = compileCast({ from: "uint64", column: columnOf("int64") })(vector, 1, new Map());
    expect(result.values).toBe(vector.values);
  });
});

describe("floats", () => {
  test("survive a trip through text and through decimal", () =>
    holds(
      fc.property(fc.double(), fc.float(), (double, float) => {
        expect(castValue("text", "float64", castText("float64", "text", double))).toBe(double);
        expect(castValue("text", "float32", castText("float32", "text", float))).toBe(float);
        if (!Number.isFinite(double) || double === 0) return;
        expect(castValue("decimal", "float64", castText("float64", "decimal", double))).toBe(double);
      }),
    ));

  test("read text as Number does", () =>
    holds(
      fc.property(
        fc.stringMatching(/^-?\d{1,9}\.\d{0,12}$/),
        (text) => void expect(castValue("text", "float64", text)).toBe(Number(text)),
      ),
    ));

  test.each([
    ["text", "float64", "9007199254740993", fault("more digits")],
    ["text", "float64", "9223372036854775808", "9223372036854776000"],
    ["text", "float64", "1e400", fault("out of range")],
    ["text", "float64", "1e-400", fault("out of range")],
    ["text", "float64", "-inf", "-Infinity"],
    ["text", "float64", ".", fault("not a number")],
    ["text", "float64", "1.2.3", fault("not a number")],
    ["float64", "float32", 0.123456789, "0.12345679"],
    ["float64", "float32", 1e39, fault("out of range")],
    ["float64", "float32", NaN, "NaN"],
    ["int64", "float32", 2 ** 24 + 1, "16777216"],
    ["float32", "decimal", 0.1, "0.1"],
    ["float64", "decimal", NaN, fault("not a number")],
  ])("%s to %s of %j", (from, to, value, result) => expect(castText(from, to, value)).toEqual(result));
});

describe("decimals", () => {
  test.each([
    ["123456789012345678901234567890.123456789012345678900", "123456789012345678901234567890.123456789012345678900"],
    ["+007.50", "7.50"],
    ["-.5", "-0.5"],
    ["5.", "5"],
    ["-0.00", "0.00"],
    ["-1.5e-3", "-0.0015"],
    ["1e999999999", fault("not a number")],
  ])("%j", (text, result) => expect(castText("text", "decimal", text)).toEqual(result));

  test("round to the column's scale, and are refused past its precision", () =>
    holds(
      fc.property(
        fc.stringMatching(/^-?[0459]{1,5}\.[0459]{1,6}$/),
        fc.integer({ min: 1, max: 9 }),
        fc.integer({ min: -6, max: 6 }),
        (text, precision, scale) => {
          const millionths = (digits) =>
            BigInt(digits.replace(/(?:\.(\d*))?$/, (_, fraction = "") => fraction.padEnd(6, "0")));
          const unit = 10n ** BigInt(6 - scale);
          const units = (millionths(text) + (text.startsWith("-") ? -unit : unit) / 2n) / unit;
          const result = castText("text", columnOf("decimal", { precision, scale }), text);
          if (String(units).replace("-", "").length > precision) expect(result).toEqual(fault("too large"));
          else expect(millionths(result)).toBe(units * unit);
        },
      ),
    ));

  test("are not rounded to a scale that the user did not choose", () => {
    const cast = compileCast({ from: "decimal", column: columnOf("decimal", { precision: 5, scale: 2 }), exact: true });
    const faults = new Map();
    cast(vectorOf("decimal", ["1.2300", "1.234"]), 2, faults);
    expect([...faults]).toEqual([[1, expect.stringContaining("more decimal places")]]);
  });
});
