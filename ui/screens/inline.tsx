import { Box, render, renderToString, Static, Text, useWindowSize } from "ink";
import type { ReactNode } from "react";
import { widthOf } from "../output/width.ts";

/** The part that is redrawn, given the window's width. */
type Frame = (width: number) => ReactNode;

export interface InlineScreen {
  /** `lines` only ever grows. They go above the frame and stay there. */
  show(lines: string[], frame: Frame): void;
  /** Leaves the lines and removes the frame. */
  close(lines: string[]): Promise<void>;
}

function Inline({ lines, frame }: { lines: string[]; frame?: Frame }) {
  const { columns, rows } = useWindowSize();
  return (
    <>
      <Static items={lines}>{(line, index) => <Text key={index}>{line}</Text>}</Static>
      {/* A frame as tall as the window would make Ink clear the user's scrollback. */}
      <Box flexDirection="column" maxHeight={Math.max(1, rows - 1)} overflowY="hidden">
        <Box flexDirection="column" flexShrink={0}>
          {frame?.(columns)}
        </Box>
      </Box>
    </>
  );
}

/** A narrowed terminal wraps the frame onto more rows than Ink knows of and will erase. This erases the others. */
function eraseWrappedRows(frame: Frame, drawnWidth: number): void {
  const drawn = renderToString(frame(drawnWidth), { columns: drawnWidth }).split("\n");
  const extra = drawn.reduce(
    (rows, line) => rows + Math.floor(Math.max(0, widthOf(line) - 1) / process.stdout.columns),
    0,
  );
  process.stdout.moveCursor(0, -extra);
  process.stdout.clearScreenDown();
}

/** A live frame below the shell's prompt. It reads no keys, so standard input is free for data and Ctrl-C is a signal. */
export function openInlineScreen(): InlineScreen {
  let shown: Frame | undefined;
  let width = process.stdout.columns;
  const onResize = () => {
    if (shown && process.stdout.columns < width) eraseWrappedRows(shown, width);
    width = process.stdout.columns;
  };
  process.stdout.prependListener("resize", onResize);
  const ink = render(<Inline lines={[]} />, { exitOnCtrlC: false, patchConsole: false, interactive: true });

  return {
    show(lines, frame) {
      shown = frame;
      ink.rerender(<Inline lines={lines} frame={frame} />);
    },
    async close(lines) {
      process.stdout.off("resize", onResize);
      ink.rerender(<Inline lines={lines} />);
      const exited = ink.waitUntilExit();
      ink.unmount();
      await exited;
    },
  };
}
