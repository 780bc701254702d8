import { styleText } from "node:util";
import { advance, NO_PROGRESS } from "../../src/index.ts";
import type { LoadScreen } from "../screens/load.tsx";
import { plainLog } from "./plain.ts";
import { print } from "./streams.ts";
import type { View } from "./watch.ts";
import { type Note, noteOf } from "./wording.ts";

const FRAME_MS = 125;
const MARK = { info: ["dim", "·"], warning: ["yellow", "!"], error: ["red", "✗"] } as const;

const marked = ({ level, text }: Note): string => `${styleText(MARK[level][0], MARK[level][1])} ${text}`;

/**
 * A load on a terminal. Events only update the state, and a timer draws it, so drawing costs the same however fast they
 * come. Ink loads alongside the work; until it is ready, finished lines are printed as they are.
 */
export function liveView(): View {
  let progress = NO_PROGRESS;
  let lines: string[] = [];
  let stopping = false;
  let closed = false;
  let screen: LoadScreen | undefined;
  let fallback: View["listener"] | undefined;

  const draw = () => screen?.show({ progress, lines, stopping, now: Date.now() });
  const timer = setInterval(draw, FRAME_MS);
  import("../screens/load.tsx").then(
    ({ openLoadScreen }) => {
      if (!closed) screen = openLoadScreen();
      draw();
    },
    // A broken view must not stop a load.
    () => (fallback = plainLog((note) => print([marked(note)]))),
  );

  return {
    listener(event) {
      if (fallback) return fallback(event);
      progress = advance(progress, event);
      // A retry shows in the frame for as long as it matters.
      const note = event.type === "retry" ? undefined : noteOf(event);
      if (note && screen) lines = [...lines, marked(note)];
      else if (note) print([marked(note)]);
    },
    stopping: () => void (stopping = true),
    async close() {
      closed = true;
      clearInterval(timer);
      await screen?.close(lines);
    },
  };
}
