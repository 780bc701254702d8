import type { Stroke } from "../components/strokes.ts";
import type { Binding } from "../components/bindings.ts";
import type { Flow, Prompt, Step } from "./step.ts";

interface Answered {
  step: Step<unknown>;
  value: unknown;
}

interface Showing {
  stage: string;
  step: Step<unknown>;
  prompt: Prompt;
  leave: (reason: Leaving) => void;
}

class Leaving extends Error {}
const BACK = new Leaving();
const QUIT = new Leaving();

/** Takes the user through a flow. Going back runs the flow again, with the earlier answers given for it. */
export class Dialogue {
  showing: Showing | undefined;
  readonly #changed: () => void;
  readonly #trail: Answered[] = [];
  readonly #states = new Map<string, object>();
  #waiting: Stroke[] = [];
  #stage = "";

  constructor(changed: () => void) {
    this.#changed = changed;
  }

  /** Resolves to undefined when the user quits. */
  async run<Result>(flow: Flow<Result>): Promise<Result | undefined> {
    for (;;) {
      let at = 0;
      const ask = async <Answer>(step: Step<Answer>): Promise<Answer> => {
        if (at === this.#trail.length) this.#trail.push({ step, value: await this.#show(step) });
        return this.#trail[at++].value as Answer;
      };
      try {
        return await flow(Object.assign(ask, { stage: (name: string) => void (this.#stage = name) }));
      } catch (error) {
        if (error === QUIT) return undefined;
        if (error !== BACK) throw error;
        this.#trail.length = this.#lastQuestion();
      }
    }
  }

  press(stroke: Stroke): void {
    // These two end a wait, so they do not queue behind it.
    if (stroke.key === "ctrl-c" || (stroke.key === "esc" && this.showing?.prompt.busy?.())) this.#waiting = [];
    this.#waiting.push(stroke);
    this.#update();
  }

  bindings({ step, prompt, leave }: Showing): Binding[] {
    if (step.atomic && prompt.busy?.()) return [];
    const back: Binding = { keys: ["esc"], hint: ["esc", "back"], run: () => leave(BACK) };
    const quit: Binding = { keys: ["ctrl-c"], hint: ["ctrl-c", "quit"], run: () => leave(QUIT) };
    return [...prompt.bindings(), ...(this.#lastQuestion() >= 0 ? [back] : []), quit];
  }

  answers(): [label: string, answer: string][] {
    return this.#trail.flatMap(({ step, value }) =>
      step.label && step.summary ? [[step.label, step.summary(value)]] : [],
    );
  }

  #lastQuestion(): number {
    return this.#trail.findLastIndex(({ step }) => !step.passing);
  }

  async #show<Answer>(step: Step<Answer>): Promise<Answer> {
    const { promise, resolve, reject } = Promise.withResolvers<Answer>();
    const left = new AbortController();
    const closing =
      <Value>(settle: (value: Value) => void) =>
      (value: Value) => {
        if (left.signal.aborted) return;
        this.showing = undefined;
        left.abort();
        settle(value);
      };
    const id = `${this.#stage} ${step.question} ${step.id}`;
    const prompt = step.open({
      answer: closing(resolve),
      redraw: () => this.#update(),
      recall: (initial) => this.#states.set(id, this.#states.get(id) ?? initial).get(id) as typeof initial,
      signal: left.signal,
    });
    this.showing = { stage: this.#stage, step, prompt, leave: closing(reject) };
    this.#update();
    return promise;
  }

  /** Hands out the keys that are waiting, so that none typed ahead of a step is lost. */
  #update(): void {
    while (this.showing && this.#waiting.length > 0) {
      const { prompt } = this.showing;
      const { key = "", text } = this.#waiting[0];
      const binding = this.bindings(this.showing).find(({ keys }) => keys.includes(key));
      if (prompt.busy?.() && !(binding && (key === "esc" || key === "ctrl-c"))) break;
      this.#waiting.shift();
      if (binding) binding.run(key);
      else if (text) prompt.type?.(text);
    }
    this.#changed();
  }
}
