import stringWidth from "string-width";

const ASCII = /^[ -~]*$/;
let segmenter: Intl.Segmenter | undefined;

/** How many columns of a terminal printable text takes. */
export const widthOf = (text: string): number => stringWidth(text);

export const padEnd = (text: string, width: number): string => text + " ".repeat(Math.max(0, width - widthOf(text)));
export const padStart = (text: string, width: number): string => " ".repeat(Math.max(0, width - widthOf(text))) + text;

export const widest = (texts: string[]): number => texts.reduce((most, text) => Math.max(most, widthOf(text)), 0);

/** Shortens text to a width, between characters, and marks the cut. */
export function cut(text: string, width: number): string {
  if (widthOf(text) <= width) return text;
  if (ASCII.test(text)) return `${text.slice(0, Math.max(0, width - 1))}…`;
  let kept = "";
  let room = width - 1;
  for (const { segment } of (segmenter ??= new Intl.Segmenter()).segment(text)) {
    room -= widthOf(segment);
    if (room < 0) break;
    kept += segment;
  }
  return `${kept}…`;
}

/** The window's width. A pipe has none, unless COLUMNS gives one. */
export const outputWidth = (): number => process.stdout.columns || Number(process.env.COLUMNS) || Infinity;
