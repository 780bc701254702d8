import { styleText } from "node:util";
import { cut, padEnd, padStart, widest } from "../output/width.ts";

interface Bar {
  label: string;
  /** The value as the database wrote it. */
  text: string;
  value: number;
}

const EIGHTHS = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];

function blocks(length: number): string {
  const eighths = Math.round(length * 8);
  return "█".repeat(Math.floor(eighths / 8)) + EIGHTHS[eighths % 8];
}

/** A line for each bar, in the order given. Negative values grow leftwards from zero. */
export function barChart(bars: Bar[], width: number): string[] {
  const labelWidth = Math.min(widest(bars.map(({ label }) => label)), Math.ceil(width / 3));
  const textWidth = widest(bars.map(({ text }) => text));
  const room = Math.max(0, width - labelWidth - textWidth - 4);
  const values = bars.map(({ value }) => (Number.isFinite(value) ? value : 0));
  const low = values.reduce((least, value) => Math.min(least, value), 0);
  const high = values.reduce((most, value) => Math.max(most, value), 0);
  const lengthOf = (value: number) => (Math.abs(value) / (high - low || 1)) * room;
  const zero = Math.round(lengthOf(low));

  return bars.map(({ label, text }, index) => {
    const length = lengthOf(values[index]);
    const bar =
      values[index] < 0
        ? "█".repeat(Math.round(length)).padStart(zero)
        : " ".repeat(zero) + blocks(Math.min(length, room - zero));
    const legend = `${padEnd(cut(label, labelWidth), labelWidth)}  ${padStart(text, textWidth)}`;
    return bar.trim() === "" ? legend : `${legend}  ${styleText("cyan", bar)}`;
  });
}
