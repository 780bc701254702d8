import { printable } from "../output/printable.ts";
import { cut, padEnd, widest } from "../output/width.ts";
import { Tint } from "./tint.tsx";

interface Props {
  /** For each choice, its name and then its details. */
  rows: string[][];
  /** -1 for none. */
  selected: number;
  width: number;
  height: number;
}

/** Choices in aligned columns, scrolled to keep the selected one in view. */
export function ChoiceList({ rows, selected, width, height }: Props) {
  const room = rows.length > height ? Math.max(1, height - 1) : height;
  const first = Math.max(0, Math.min(selected - (room >> 1), rows.length - room));
  const cells = rows.map((row) => row.map(printable));
  const widths = (cells[0] ?? []).map((_, at) => widest(cells.map((row) => row[at] ?? "")));
  // Names matter most, but one long name does not hide the details of all.
  const detailsWidth = widths.slice(1).reduce((sum, each) => sum + each + 2, 0);
  const nameWidth = Math.min(widths[0], Math.max(width - 2 - detailsWidth, Math.floor(width * 0.75)));
  return (
    <>
      {cells.slice(first, first + room).map(([name, ...details], index) => {
        const isSelected = first + index === selected;
        // The selected name is whole, even where that pushes its details aside.
        const shown = padEnd(isSelected ? name : cut(name, nameWidth), nameWidth);
        return (
          <Tint key={first + index}>
            <Tint
              color={isSelected ? "cyan" : undefined}
              bold={isSelected}
            >{`${isSelected ? "❯" : " "} ${shown}`}</Tint>
            <Tint dimColor>
              {details
                .map((text, at) => `  ${padEnd(text, widths[at + 1])}`)
                .join("")
                .trimEnd()}
            </Tint>
          </Tint>
        );
      })}
      {rows.length > room && <Tint dimColor>{`  ${first + 1}–${first + room} of ${rows.length}`}</Tint>}
    </>
  );
}
