import { stripVTControlCharacters } from "node:util";

const CURSOR = { hide: "\x1b[?25l", show: "\x1b[?25h" };
/** With wrapping off, a line of wide characters cannot take a second row. */
const WRAP = { off: "\x1b[?7l", on: "\x1b[?7h" };
/** A style, or one character. */
const TOKEN = /(\p{Cc}\[\d+m)|./gu;

/** The lines to show, given the window's width. */
type Frame = (width: number) => string[];

const lengthOf = (line: string) => stripVTControlCharacters(line).length;

function clipped(line: string, width: number): string {
  if (lengthOf(line) <= width) return line;
  let room = width;
  return line.replace(TOKEN, (token, style?: string) => style ?? (--room > 0 ? token : room === 0 ? "…" : ""));
}

/** A few live lines below the shell's prompt. It does without Ink, whose start alone would slow a short load by a tenth. */
export function openInlineScreen(frame: Frame) {
  let drawn: string[] = [];
  const { stdout } = process;
  const showCursor = () => stdout.write(CURSOR.show);
  const redraw = () => draw();

  /** A window that has been narrowed has wrapped what was drawn onto more rows. */
  function erasure(): string {
    const rows = drawn.reduce((sum, line) => sum + Math.max(1, Math.ceil(lengthOf(line) / (stdout.columns || 80))), 0);
    drawn = [];
    return rows > 0 ? `\r\x1b[${rows}A\x1b[J` : "";
  }

  /** `above` stays on the screen. A frame as tall as the window could not be erased, so its last lines go. */
  function draw(above?: string): void {
    const width = stdout.columns || 80;
    const start = erasure() + (above === undefined ? "" : `${above}\n`);
    drawn = frame(width)
      .slice(0, Math.max(1, (stdout.rows || 24) - 1))
      .map((line) => clipped(line, width));
    stdout.write(`${CURSOR.hide}${start}${WRAP.off}${drawn.join("\n")}${WRAP.on}\n`);
  }

  const clear = () => void stdout.write(erasure() + CURSOR.show);
  stdout.on("resize", redraw);
  process.on("exit", showCursor);
  draw();
  return {
    draw,
    clear,
    close(): void {
      stdout.off("resize", redraw);
      process.off("exit", showCursor);
      clear();
    },
  };
}
