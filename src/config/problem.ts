import { closest, distance } from "fastest-levenshtein";

export type KeyPath = (string | number)[];

/** One thing wrong with some settings. Whoever read them turns the path into a line or a flag. */
export interface Problem {
  path: KeyPath;
  /** Follows the name of the setting. It holds no secret. */
  text: string;
  /** Set when all that is wrong is that an environment variable is not set. */
  unset?: boolean;
}

export const isMapping = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Whether a message may repeat this. A slip in quoting can turn a URL with its password into a key or a name. */
export const isPlainWord = (value: unknown): value is string =>
  typeof value === "string" && /^[\p{L}\p{M}\p{N}_ .*/+-]{1,64}$/u.test(value);

export const quoted = (value: unknown): string => (isPlainWord(value) ? `"${value}"` : "(not shown)");

/** A sentence that offers the nearest known name, or all of them when none is near. */
export function suggestion(name: string, known: string[]): string {
  if (known.length === 0) return "There are none.";
  const typed = name.toLowerCase();
  const nearest = closest(typed, known);
  if (distance(typed, nearest.toLowerCase()) <= nearest.length / 2) return `Did you mean ${quoted(nearest)}?`;
  const longer = known.find((each) => each.includes(typed));
  return longer ? `Did you mean ${quoted(longer)}?` : `Choose from ${known.map(quoted).join(", ")}.`;
}

export const settingName = (path: KeyPath): string =>
  path
    .map((key) => (typeof key === "number" ? `[${key}]` : `.${isPlainWord(key) ? key : "(not shown)"}`))
    .join("")
    .slice(1);
