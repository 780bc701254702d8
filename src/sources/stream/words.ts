import type { LoadEvent } from "../../events.ts";
import type { Framing } from "../../protobuf/options.ts";
import type { Content } from "./content.ts";

const NAMED = 3;

/** The first few names, and how many more there are. */
export const inBrief = (names: string[]): string =>
  names.slice(0, NAMED).join(", ") + (names.length > NAMED ? ` and ${names.length - NAMED} more` : "");

/** What to say of content that has been read to its end, if more than `blank` bytes are left of it. */
export function incompleteEvent(
  { origin, position, bytes, cut }: Content,
  framing: Framing | undefined,
  blank = 0,
): Extract<LoadEvent, { type: "incomplete" }> | undefined {
  if (bytes.length === blank && !cut) return undefined;
  const offset = position + blank;
  const where = cut ? "before its compressed data does" : `inside the ${framing} frame at offset ${offset}`;
  return { type: "incomplete", origin, offset, message: `${origin} ends ${where}. The rest loads once it is whole.` };
}
