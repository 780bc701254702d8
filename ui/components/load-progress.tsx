import { Box } from "ink";
import { printable } from "../output/printable.ts";
import { fractionOf, type Progress } from "../../src/index.ts";
import { extentOf, speedOf, tallyOf } from "../output/wording.ts";
import { ProgressBar } from "./progress-bar.tsx";
import { Spinner } from "./spinner.tsx";
import { Tint } from "./tint.tsx";

/** Kept free beside the bar, so that the bar holds still while the figures change. */
const FIGURES_WIDTH = 36;

/** One load in three lines, and a fourth while it waits to try again. */
export function LoadProgress({ progress, now, width }: { progress: Progress; now: number; width: number }) {
  const fraction = fractionOf(progress);
  const barWidth = Math.min(60, width - FIGURES_WIDTH);
  return (
    <Box flexDirection="column">
      <Tint>
        <Spinner now={now} />{" "}
        {fraction !== undefined && barWidth >= 8 && (
          <>
            <ProgressBar fraction={fraction} width={barWidth} />{" "}
          </>
        )}
        {progress.phase === "starting" ? "Starting…" : extentOf(progress).join(" · ")}
      </Tint>
      <Tint>{`  ${tallyOf(progress).join(" · ")}`}</Tint>
      <Tint>{`  ${speedOf(progress, now).join(" · ")}`}</Tint>
      {progress.waitingOn && <Tint color="yellow">{`  Trying again: ${printable(progress.waitingOn)}`}</Tint>}
    </Box>
  );
}
