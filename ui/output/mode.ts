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
