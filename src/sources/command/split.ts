import { usageError } from "../../errors.ts";

const PIECE = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|(\s+)|([^'"\\\s|&;<>`]+)|(.)/gs;

/** Splits a line into words as a POSIX shell does. Nothing is expanded, and what only a shell could do is refused. */
export function splitCommand(line: string): string[] {
  const words: string[] = [];
  let inWord = false;
  for (const [, single, double, escaped, space, plain, other] of line.matchAll(PIECE)) {
    if (other) throw refusal(other);
    if (escaped === "\n") continue;
    if (!space && !inWord) words.push("");
    inWord = !space;
    if (inWord) words[words.length - 1] += single ?? double?.replaceAll(/\\\n|\\(["\\$`])/g, "$1") ?? escaped ?? plain;
  }
  return words;
}

function refusal(character: string): Error {
  if (`'"\\`.includes(character)) {
    return usageError("bad_command", `\`run\` has a ${character} that is never closed.`, "Close it, or give a list.");
  }
  return usageError(
    "bad_command",
    `\`run\` has an unquoted ${character}, which only a shell understands, and dlt runs commands without one.`,
    'Quote it if it is part of an argument. For a pipeline, write run: [sh, -c, "first | second"].',
  );
}
