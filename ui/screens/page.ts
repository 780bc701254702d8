import type { Binding } from "../components/bindings.ts";

export interface Size {
  width: number;
  height: number;
}

export interface Area extends Size {
  left: number;
  top: number;
}

/** Printable lines in a part of the window. What does not fit is cut. */
export interface Pane extends Area {
  lines: string[];
}

/** What fills the window, and the keys that work there. */
export interface Page {
  panes(size: Size): Pane[];
  bindings(): Binding[];
}
