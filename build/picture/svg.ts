import type { IBufferCell, Terminal } from "@xterm/headless";

const CELL = { width: 8.4, height: 19 };
const MARGIN = 14;
const INK = "#d5dae2";
const FAINT = "#7d8694";
const PALETTE = ["#11151c", "#f0717a", "#7fd18b", "#e8c36a", "#6fa8f5", "#c792ea", "#5ccfe6", INK];
const BLOCKS = " ▁▂▃▄▅▆▇█";

const colorOf = (cell: IBufferCell) =>
  cell.isFgPalette() ? PALETTE[cell.getFgColor() % 8] : cell.isDim() ? FAINT : INK;
const round = (value: number) => Number(value.toFixed(1));

/** Fonts leave seams between blocks and rules, so these are shapes: where each begins in its cell, and its height. */
function shapeOf(character: string): [top: number, height: number] | undefined {
  const eighths = character === "▒" ? 8 : BLOCKS.indexOf(character);
  if (eighths > 0) return [CELL.height - 2 - eighths * 1.9, eighths * 1.9];
  const weight = { "─": 1, "━": 4 }[character];
  return weight ? [(CELL.height - weight) / 2, weight] : undefined;
}

/** A word, or a run of one shape. Each is placed by itself, so that no font can shift the columns. */
function element(text: string, cell: IBufferCell, column: number, row: number): string {
  const [x, y, width] = [column * CELL.width, row * CELL.height, text.length * CELL.width].map(round);
  const fill = `fill="${colorOf(cell)}"`;
  const shape = shapeOf(text[0]);
  if (shape) {
    const opacity = text[0] === "▒" ? ' opacity=".55"' : "";
    return `<rect x="${x}" y="${round(y + shape[0])}" width="${width}" height="${round(shape[1])}" ${fill}${opacity}/>`;
  }
  const escaped = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  const weight = cell.isBold() ? ' font-weight="bold"' : "";
  return `<text x="${x}" y="${y + 14}" textLength="${width}" ${fill}${weight}>${escaped}</text>`;
}

/** What the emulator shows. */
export function svgOf({ buffer, cols, rows }: Terminal, title: string): string {
  const elements: string[] = [];
  for (let row = 0; row < rows; row++) {
    const cells = Array.from({ length: cols }, (_, column) => buffer.active.getLine(row)!.getCell(column)!);
    const texts = cells.map((cell) => cell.getChars().trim());
    const kinds = texts.map(
      (text, at) => text && [colorOf(cells[at]), cells[at].isBold(), shapeOf(text) && text].join(),
    );
    for (let start = 0, end = 1; start < cols; start = end++) {
      while (end < cols && kinds[end] === kinds[start]) end++;
      if (texts[start]) elements.push(element(texts.slice(start, end).join(""), cells[start], start, row));
    }
  }
  const [width, height] = [cols * CELL.width, rows * CELL.height].map((length) => Math.ceil(length + 2 * MARGIN));
  const font = `font-family="ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace" font-size="14"`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img">`,
    `<title>${title}</title>`,
    `<rect width="${width}" height="${height}" rx="8" fill="${PALETTE[0]}"/>`,
    `<g transform="translate(${MARGIN} ${MARGIN})" ${font}>`,
    ...elements,
    "</g>\n</svg>\n",
  ].join("\n");
}
