import { stripVTControlCharacters as unstyled } from "node:util";
import fc from "fast-check";
import stringWidth from "string-width";
import { expect, test } from "vitest";
import { barChart } from "../../../ui/query/bar-chart.ts";
import { lineChart } from "../../../ui/query/line-chart.ts";

const bars = (values) => values.map((value, index) => ({ label: `東${index}`, text: String(value), value }));

test("bars grow from zero in both directions", () => {
  expect(barChart(bars([8, -2, 0, NaN]), 20).map(unstyled)).toEqual([
    "東0    8    ████████",
    "東1   -2  ██",
    "東2    0",
    "東3  NaN",
  ]);
});

test("a line runs in order of time, between its lowest and highest values", () => {
  const points = [
    { time: Date.UTC(2024, 0, 3), value: 30 },
    { time: Date.UTC(2024, 0, 1), value: 5 },
  ];
  const lines = lineChart(points, 30).map(unstyled);
  expect(lines[0]).toMatch(/^30 ┤ +\S{1,3}$/);
  expect(lines[11]).toMatch(/^ 5 ┤\S{1,3}$/);
  expect(lines[13]).toBe("    2024-01-01      2024-01-03");
});

test("charts of any numbers fit the width", () => {
  const numbers = fc.array(fc.double({ noNaN: true, noDefaultInfinity: true }), { minLength: 2 });
  const fits = fc.property(numbers, (values) => {
    const points = values.map((value, index) => ({ time: (index % 3) * 1001, value }));
    const lines = [...barChart(bars(values), 80), ...lineChart(points, 80)];
    expect(Math.max(...lines.map((line) => stringWidth(line)))).toBeLessThanOrEqual(80);
  });
  fc.assert(fits, { seed: 1, numRuns: 200 });
});
