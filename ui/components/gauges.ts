import { styleText } from "node:util";

const SPINS = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const LEVELS = " ▁▂▃▄▅▆▇";

/** Turns with the screen's clock, so it needs no timer of its own. */
export const spinner = (now: number): string => styleText("cyan", SPINS[Math.floor(now / 125) % SPINS.length]);

/** The two parts differ in weight as well as colour. */
export function bar(fraction: number, width: number, style: "cyan" | "dim" = "cyan"): string {
  const filled = Math.floor(fraction * width);
  return styleText(style, "━".repeat(filled)) + styleText("dim", "─".repeat(width - filled));
}

/** A character a value, scaled to the largest. Only zero is blank. */
export function sparkline(values: number[]): string {
  const most = Math.max(...values) || 1;
  return styleText("cyan", values.map((value) => LEVELS[Math.ceil((value / most) * (LEVELS.length - 1))]).join(""));
}
