import wrapAnsi from "wrap-ansi";

/** Breaks a line between words, or within one that is too long. Styles carry on across the breaks. */
export const wrapped = (line: string, width: number): string[] =>
  wrapAnsi(line, Math.max(1, width), { hard: true, trim: !line.startsWith(" ") }).split("\n");
