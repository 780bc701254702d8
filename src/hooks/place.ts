import { fileURLToPath } from "node:url";
import { ownModules } from "./modules.ts";

/** `FILE:LINE` of the innermost call in the user's own code. */
export function placeOf(error: unknown): string | undefined {
  const stack = error instanceof Error ? (error.stack ?? "") : "";
  for (const line of stack.split("\n")) {
    for (const url of ownModules) {
      const path = fileURLToPath(url);
      const [, after] = line.split(line.includes(url) ? `${url}:` : `${path}:`);
      if (after) return `${path}:${Number.parseInt(after)}`;
    }
  }
  return undefined;
}

export const placeOfCaller = (): string | undefined => placeOf(new Error("Where this was called."));
