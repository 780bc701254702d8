import { styleText } from "node:util";
import { reportOf } from "../../src/index.ts";
import { type Style, styledLines } from "../output/wrap.ts";

/** Printable lines for a given width. */
export type Feedback = (width: number) => string[];

const marked =
  (color: Style, mark: string, text: string): Feedback =>
  (width) =>
    styledLines(color, text, width - 2).map((line, index) => `${index === 0 ? styleText(color, mark) : " "} ${line}`);

export const good = (text: string) => marked("green", "✓", text);
export const caution = (text: string) => marked("yellow", "!", text);
export const aside = (text: string) => marked("dim", " ", text);

export const together =
  (...parts: Feedback[]): Feedback =>
  (width) =>
    parts.flatMap((part) => part(width));

/** An answer that is still being typed is not wrong yet, so it gets the milder mark. */
export function trouble(error: unknown, isFinal = true): Feedback {
  const { message, hint } = reportOf(error);
  return together(isFinal ? marked("red", "✗", message) : caution(message), ...(hint ? [aside(hint)] : []));
}
