import { readFileSync } from "node:fs";

/** Who reads standard output: a program, a log, or a person. */
export type Mode = "json" | "plain" | "terminal";

export function modeOf(json: boolean): Mode {
  if (json) return "json";
  const { CI, TERM } = process.env;
  const underCi = CI !== undefined && !["", "0", "false"].includes(CI);
  return process.stdout.isTTY && TERM !== "dumb" && !underCi ? "terminal" : "plain";
}

/** Whether someone is there to answer a question. */
export const canAsk = (mode: Mode): boolean => mode === "terminal" && process.stdin.isTTY;

/** The system suspends a background job that takes over the keyboard. Only Linux says whether this is one. */
function isBackgroundJob(): boolean {
  if (process.platform !== "linux") return false;
  const stat = readFileSync("/proc/self/stat", "utf8");
  const [, , group, , , foreground] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return foreground !== "-1" && foreground !== group;
}

/** Whether a screen may take every key. */
export const canTakeOver = (mode: Mode): boolean => canAsk(mode) && !isBackgroundJob();
