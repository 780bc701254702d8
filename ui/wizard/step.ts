import type { ReactNode } from "react";
import type { Binding } from "../components/bindings.ts";
import type { Size } from "../screens/page.ts";

/** A step while it is on the screen. */
export interface Prompt {
  bindings(): Binding[];
  /** Takes typed or pasted text that no binding wants. */
  type?(text: string): void;
  /** While this is true, keys wait their turn. */
  busy?(): boolean;
  view(size: Size): ReactNode;
}

export interface Controls<Answer> {
  answer(value: Answer): void;
  redraw(): void;
  /** The step's state as the user last left it, or else `initial`. */
  recall<State extends object>(initial: State): State;
  /** Aborts when the step is left. */
  signal: AbortSignal;
}

/** What every step says of itself. */
export interface Wording {
  question: string;
  help?: string;
  /** Names the answer in the list of answers so far. */
  label?: string;
  /** Tells apart steps that ask the same question, so that each remembers its own state. */
  id?: string;
}

export interface Step<Answer> extends Wording {
  /** Work rather than a question, so going back passes over it. */
  passing?: boolean;
  /** Once begun, it is not left until it is done. */
  atomic?: boolean;
  summary?(answer: Answer): string;
  open(controls: Controls<Answer>): Prompt;
}

/** It is run again from its start on each step back, so all its effects are in its steps. */
export type Flow<Result> = (ask: Ask) => Promise<Result>;

/** How a flow talks to the user. */
export interface Ask {
  <Answer>(step: Step<Answer>): Promise<Answer>;
  /** Names the part of the flow that the next steps belong to. */
  stage(name: string): void;
}
