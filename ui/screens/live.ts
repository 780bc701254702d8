import { advance, NO_PROGRESS } from "../../src/index.ts";
import { type Binding, pressKey } from "../components/bindings.ts";
import { interrupt } from "../interrupt.ts";
import { canTakeOver } from "../output/mode.ts";
import type { View } from "../output/view.ts";
import { marked, noteOf } from "../output/wording.ts";
import { openInlineScreen } from "./inline.ts";
import { readKeys } from "./keys.ts";
import { loadFrame } from "./load.ts";

const FRAME_MS = 125;
const STOP = "stop (the next run carries on from there)";

/** A load on a terminal. Events only update the state, and a timer draws it, so its cost is the same at any pace. */
export function liveView(): View {
  let progress = NO_PROGRESS;
  let stopping = false;
  const listen = () => (canTakeOver("terminal") ? readKeys((key) => pressKey(bindings(), key)) : undefined);
  let stopListening = listen();

  const bindings = (): Binding[] => [
    { keys: ["q"], hint: [stopListening ? "q" : "ctrl-c", STOP], run: () => stopping || interrupt() },
    { keys: ["ctrl-c"], run: interrupt },
    { keys: ["ctrl-z"], run: suspend },
  ];
  const screen = openInlineScreen((width) =>
    loadFrame({ progress, stopping, bindings: bindings(), now: Date.now() }, width),
  );
  const timer = setInterval(() => screen.draw(), FRAME_MS);

  /** What the terminal would do itself if keys were not being read. It returns when the job is continued. */
  function suspend(): void {
    screen.clear();
    stopListening?.();
    if (process.platform !== "win32") process.kill(0, "SIGTSTP");
    stopListening = listen();
  }

  return {
    listener(event) {
      progress = advance(progress, event);
      // A retry shows in the frame for as long as it matters.
      const note = event.type === "retry" ? undefined : noteOf(event);
      if (note) screen.draw(marked(note));
    },
    stopping: () => void (stopping = true),
    close() {
      clearInterval(timer);
      stopListening?.();
      screen.close();
    },
  };
}
