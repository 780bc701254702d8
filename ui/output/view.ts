import type { Listener } from "../../src/index.ts";

/** One reader of a load's events. */
export interface View {
  listener: Listener;
  /** A stop was asked for, and the load is finishing what it has begun. */
  stopping?(): void;
  close?(): void;
}
