import { createHash, type Hash } from "node:crypto";
import type { Range } from "../../ledger/entry.ts";

const SHORT_DIGITS = 6;
/** Flags a range whose last message had no line end. It is no hex digit. */
const OPEN = "+";

/** A place where an input must hash to a digest that starts with `digest`, if it is the one that was loaded. */
export interface Checkpoint {
  offset: number;
  digest: string;
  /** Set at the end of a range. */
  range?: Range;
}

export const digestOf = (hash: Hash): string => hash.copy().digest("hex");

/** The powers of two and the quarters between them, so that wherever a copy stops, four fifths of it can be checked. */
function* shortHashOffsets(length: number): Generator<number> {
  for (let power = 16; ; power *= 2) {
    for (let offset = power; offset < 2 * power; offset += power / 4) {
      if (offset >= length) return;
      yield offset;
    }
  }
}

const shortHashesOf = ({ details }: Pick<Range, "details">) => details.replace(OPEN, "");

/**
 * Adds a range's bytes to the hash of all that came before them, and gives what the ledger keeps of that. Where the
 * bytes lengthen a range, the result is the same as if they had been part of it from the start.
 */
export function fingerprint(
  hash: Hash,
  bytes: Buffer,
  open: boolean,
  lengthens?: Range,
): Pick<Range, "digest" | "details"> {
  const before = lengthens ? lengthens.end - lengthens.start : 0;
  let details = lengthens ? shortHashesOf(lengthens) : "";
  let hashed = 0;
  for (const offset of shortHashOffsets(before + bytes.length)) {
    if (offset < before) continue;
    details += digestOf(hash.update(bytes.subarray(hashed, offset - before))).slice(0, SHORT_DIGITS);
    hashed = offset - before;
  }
  return { digest: digestOf(hash.update(bytes.subarray(hashed))), details: open ? details + OPEN : details };
}

export const isOpen = (range: Range): boolean => range.details.endsWith(OPEN);

/** Whether `range` is the earlier one, or what lengthening has made of it. */
export function isPartOf(earlier: Pick<Range, "start" | "end" | "digest" | "details">, range: Range): boolean {
  if (range.start !== earlier.start || range.end < earlier.end) return false;
  return range.end === earlier.end ? range.digest === earlier.digest : range.details.startsWith(shortHashesOf(earlier));
}

/** A quick test of whether an input's first range may agree with content that starts with `head`. */
export function mayAgreeWith(head: Buffer): (first: Range) => boolean {
  let details: string | undefined;
  return (first) => {
    details ??= fingerprint(createHash("sha256"), head, false).details;
    // Each short hash covers all before it, so the last that both have speaks for the rest.
    const end = Math.min(details.length, first.details.length - Number(isOpen(first)));
    let at = Math.max(0, end - SHORT_DIGITS);
    while (at < end && details.charCodeAt(at) === first.details.charCodeAt(at)) at++;
    return at === end || first.start > 0;
  };
}

/** In order, up to the first gap. */
export function* checkpointsOf(ranges: Range[]): Generator<Checkpoint, undefined> {
  let end = 0;
  for (const range of ranges) {
    if (range.start !== end) return;
    let at = 0;
    for (const offset of shortHashOffsets(range.end - range.start)) {
      yield { offset: range.start + offset, digest: range.details.slice(at, (at += SHORT_DIGITS)) };
    }
    end = range.end;
    yield { offset: end, digest: range.digest, range };
  }
}
