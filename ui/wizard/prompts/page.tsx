import { Lines } from "../../components/lines.tsx";
import { Spinner } from "../../components/spinner.tsx";
import { Tint } from "../../components/tint.tsx";
import { type Feedback, trouble } from "../feedback.ts";
import type { Binding } from "../../components/bindings.ts";
import type { Prompt, Step, Wording } from "../step.ts";

const SPIN_MS = 125;

/** A key that answers the step. */
export interface Action<Value> {
  key: string;
  does: string;
  value: Value;
}

const bindingsOf = <Value,>(actions: Action<Value>[], answer: (value: Value) => void): Binding[] =>
  actions.map(({ key, does, value }) => ({ keys: [key], hint: [key, does], run: () => answer(value) }));

/** Lines that scroll when they do not fit. */
function pager(content: Feedback, bindings: Binding[]): Prompt {
  let [top, room, last] = [0, 1, 0];
  let laidOut = { width: 0, lines: [] as string[] };
  const strides = () => ({
    up: -1,
    k: -1,
    down: 1,
    j: 1,
    "page-up": -room,
    "page-down": room,
    " ": room,
    home: -top,
    end: last,
  });
  const scroll = (key: string) => (top = Math.max(0, Math.min(top + strides()[key as "up"], last)));
  return {
    bindings: () => [
      ...bindings,
      { keys: Object.keys(strides()), hint: last > 0 ? ["↑↓", "scroll"] : undefined, run: scroll },
    ],
    view({ width, height }) {
      if (laidOut.width !== width) laidOut = { width, lines: content(width) };
      const { lines } = laidOut;
      room = lines.length > height ? Math.max(1, height - 1) : height;
      last = Math.max(0, lines.length - room);
      top = Math.min(top, last);
      return (
        <>
          <Lines lines={lines.slice(top, top + room)} />
          {last > 0 && <Tint dimColor>{top < last ? `↓ ${last - top} more` : `↑ ${top} above`}</Tint>}
        </>
      );
    },
  };
}

/** Something to read, and a few keys to go on with. */
export const page = <Value,>(options: Wording & { content: Feedback; actions: Action<Value>[] }): Step<Value> => ({
  ...options,
  open: (controls) =>
    pager(
      options.content,
      bindingsOf(options.actions, (value) => controls.answer(value)),
    ),
});

interface WorkOptions<Value, Escape> extends Wording, Pick<Step<Value>, "atomic"> {
  run(signal: AbortSignal): Promise<Value>;
  /** Ways on when it fails, besides trying again and going back. */
  escapes?: Action<Escape>[];
}

/** Work that the user waits for. A failure stays on the screen with its reason. */
export function work<Value, const Escape = never>(options: WorkOptions<Value, Escape>): Step<Value | Escape> {
  return {
    ...options,
    passing: true,
    open(controls) {
      const answer = (value: Value | Escape) => controls.answer(value);
      let failure: Prompt | undefined;
      const retry: Binding = { keys: ["enter"], hint: ["enter", "try again"], run: attempt };
      function attempt(): void {
        failure = undefined;
        Promise.try(() => options.run(controls.signal)).then(answer, (error: unknown) => {
          failure = pager(trouble(error), [retry, ...bindingsOf(options.escapes ?? [], answer)]);
          controls.redraw();
        });
      }
      const timer = setInterval(() => failure || controls.redraw(), SPIN_MS);
      controls.signal.addEventListener("abort", () => clearInterval(timer));
      attempt();
      return {
        busy: () => !failure,
        bindings: () => failure?.bindings() ?? [],
        view: (size) => failure?.view(size) ?? <Spinner now={Date.now()} />,
      };
    },
  };
}
