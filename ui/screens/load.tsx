import { Box } from "ink";
import { LoadProgress } from "../components/load-progress.tsx";
import { Tint } from "../components/tint.tsx";
import type { Progress } from "../../src/index.ts";
import { STOPPING } from "../output/wording.ts";
import { openInlineScreen } from "./inline.tsx";

interface LoadState {
  progress: Progress;
  /** Finished lines, printable already. */
  lines: string[];
  stopping: boolean;
  now: number;
}

export type LoadScreen = ReturnType<typeof openLoadScreen>;

function LoadFrame({ progress, stopping, now, width }: LoadState & { width: number }) {
  return (
    <Box flexDirection="column">
      <LoadProgress progress={progress} now={now} width={width} />
      {stopping ? (
        <Tint color="yellow">{`  ${STOPPING}`}</Tint>
      ) : (
        <Tint dimColor>{"  Ctrl-C stops; the next run carries on from there"}</Tint>
      )}
    </Box>
  );
}

export function openLoadScreen() {
  const screen = openInlineScreen();
  return {
    show: (state: LoadState) => screen.show(state.lines, (width) => <LoadFrame {...state} width={width} />),
    close: (lines: string[]) => screen.close(lines),
  };
}
