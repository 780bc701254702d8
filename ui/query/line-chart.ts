import { styleText } from "node:util";
import { widest } from "../output/width.ts";

interface Point {
  time: number;
  value: number;
}

type Dot = [x: number, y: number];

const HEIGHT = 12;
const DAY_MS = 86_400_000;
/** A braille character is two dots wide and four high. These are its bits, by row and then column. */
const DOT_BITS = [
  [0x01, 0x08],
  [0x02, 0x10],
  [0x04, 0x20],
  [0x40, 0x80],
];

/** Joins the dots, and gives the picture's lines from the top. */
function draw(dots: Dot[], width: number): string[] {
  const cells = Array.from({ length: HEIGHT }, () => Array.from({ length: width }, () => 0));
  dots.forEach(([toX, toY], index) => {
    const [fromX, fromY] = dots[Math.max(0, index - 1)];
    const steps = Math.max(1, Math.abs(toX - fromX), Math.abs(toY - fromY));
    for (let step = 0; step <= steps; step++) {
      const x = Math.round(fromX + ((toX - fromX) * step) / steps);
      const y = Math.round(fromY + ((toY - fromY) * step) / steps);
      cells[y >> 2][x >> 1] |= DOT_BITS[y % 4][x % 2];
    }
  });
  return cells.map((row) => row.map((bits) => (bits ? String.fromCharCode(0x2800 + bits) : " ")).join(""));
}

/** The ends of the time axis in UTC, with no more digits than the times have. */
function timeLabels(points: Point[]): string[] {
  const allMultiplesOf = (ms: number) => points.every(({ time }) => time % ms === 0);
  const needless = allMultiplesOf(DAY_MS) ? /T.*/ : allMultiplesOf(60_000) ? /:00\.000Z/ : /(\.000)?Z/;
  const label = ({ time }: Point) => new Date(time).toISOString().replace(needless, "").replace("T", " ");
  return [label(points[0]), label(points.at(-1)!)];
}

const tick = (value: number): string => String(Number.isInteger(value) ? value : Number(value.toPrecision(6)));

export function lineChart(unordered: Point[], width: number): string[] {
  const points = unordered.toSorted((a, b) => a.time - b.time);
  const low = points.reduce((least, { value }) => Math.min(least, value), Infinity);
  const high = points.reduce((most, { value }) => Math.max(most, value), -Infinity);
  const margin = widest([tick(low), tick(high)]);
  const room = Math.max(1, width - margin - 2);
  const start = points[0].time;
  const span = points.at(-1)!.time - start || 1;
  const dots = points.map(({ time, value }): Dot => {
    const depth = high === low ? 1 : (high / 2 - value / 2) / (high / 2 - low / 2);
    return [Math.round(((time - start) / span) * (room * 2 - 1)), Math.round(depth * (HEIGHT * 4 - 1))];
  });

  const picture = draw(dots, room).map((line, row) => {
    const label = row === HEIGHT - 1 ? tick(low) : row === 0 && high > low ? tick(high) : "";
    return `${label.padStart(margin)} ${styleText("dim", label ? "┤" : "│")}${styleText("cyan", line.trimEnd())}`;
  });
  const [first, last] = timeLabels(points);
  const indent = " ".repeat(margin + 1);
  return [
    ...picture,
    indent + styleText("dim", `└${"─".repeat(room)}`),
    `${indent} ${first} ${last.padStart(room - first.length - 1)}`,
  ];
}
