import { printable } from "../output/printable.ts";
import { widthOf } from "../output/width.ts";
import { Tint } from "./tint.tsx";

/** For the prompt, the mark of a cut, and a wide character under the cursor. */
const MARGIN = 6;

interface Props {
  characters: string[];
  cursor: number;
  /** Shown while the field is empty. */
  placeholder?: string;
  width: number;
}

/** One line of input, which slides so that the cursor stays in view. */
export function TextField({ characters, cursor, placeholder = "", width }: Props) {
  const shown = characters.map(printable);
  let first = cursor;
  let room = width - MARGIN;
  while (first > 0 && widthOf(shown[first - 1]) <= room) room -= widthOf(shown[--first]);
  return (
    <Tint>
      <Tint color="cyan">{"› "}</Tint>
      {(first > 0 ? "…" : "") + shown.slice(first, cursor).join("")}
      <Tint inverse>{shown[cursor] ?? " "}</Tint>
      {shown.length > 0 ? shown.slice(cursor + 1).join("") : <Tint dimColor>{printable(placeholder)}</Tint>}
    </Tint>
  );
}
