import wrapAnsi from "wrap-ansi";

/** Breaks a line between words, or within one that is too long. Its indent and styles carry on across the breaks. */
export function wrapped(line: string, width: number): string[] {
  const indent = " ".repeat(Math.min(line.length - line.trimStart().length, width / 2));
  const parts = wrapAnsi(line.trimStart(), Math.max(1, width - indent.length), { hard: true }).split("\n");
  return parts.map((part) => indent + part);
}
