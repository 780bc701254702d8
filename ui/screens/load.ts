import { styleText } from "node:util";
import { fractionOf, type Progress } from "../../src/index.ts";
import { type Binding, hintsLine } from "../components/bindings.ts";
import { bar, spinner } from "../components/gauges.ts";
import { printable } from "../output/printable.ts";
import { bottleneckOf, extentOf, speedOf, STOPPING, tallyOf } from "../output/wording.ts";

/** Kept free beside the bar, so that the bar holds still while the figures change. */
const FIGURES_WIDTH = 36;

interface LoadState {
  progress: Progress;
  stopping: boolean;
  bindings: Binding[];
  now: number;
}

/** One load in a few lines. */
export function loadFrame({ progress, stopping, bindings, now }: LoadState, width: number): string[] {
  const fraction = fractionOf(progress);
  const barWidth = Math.min(60, width - FIGURES_WIDTH);
  const gauge = fraction !== undefined && barWidth >= 8 ? `${bar(fraction, barWidth)} ` : "";
  const [slowest] = bottleneckOf(progress);
  const below = [
    tallyOf(progress).join(" · "),
    [...speedOf(progress, now), ...(slowest ? [`bottleneck: ${slowest.doing}`] : [])].join(" · "),
    ...(progress.waitingOn ? [styleText("yellow", `Trying again: ${printable(progress.waitingOn)}`)] : []),
    stopping ? styleText("yellow", STOPPING) : hintsLine(bindings, width - 2),
  ];
  return [
    `${spinner(now)} ${gauge}${progress.phase === "starting" ? "Starting…" : extentOf(progress).join(" · ")}`,
    ...below.map((line) => `  ${line}`),
  ];
}
