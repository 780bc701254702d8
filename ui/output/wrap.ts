import { styleText } from "node:util";
import wrapAnsi from "wrap-ansi";
import { printableLines } from "./printable.ts";

export type Style = Parameters<typeof styleText>[0];

/** Breaks a line between words, or within one that is too long. Its indent and styles carry on across the breaks. */
export function wrapped(line: string, width: number): string[] {
  const indent = " ".repeat(Math.min(line.length - line.trimStart().length, width / 2));
  const parts = wrapAnsi(line.trimStart(), Math.max(1, width - indent.length), { hard: true }).split("\n");
  return parts.map((part) => indent + part);
}

/** Any text as printable lines of one style. */
export const styledLines = (style: Style, text: string, width: number): string[] =>
  printableLines(text).flatMap((line) => wrapped(styleText(style, line), width));
