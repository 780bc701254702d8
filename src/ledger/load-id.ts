import { hash } from "node:crypto";
import type { Range } from "./entry.ts";

/** The same range always gets the same id. Ids rise along an input, which suits a database's min-max indexes. */
export function loadIdOf({ input, start }: Pick<Range, "input" | "start">): string {
  return String(BigInt.asIntN(64, hash("sha256", input, "buffer").readBigInt64BE() + BigInt(start)));
}
