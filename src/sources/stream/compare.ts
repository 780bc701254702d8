import { createHash, type Hash } from "node:crypto";
import { closes } from "../../protobuf/framing/index.ts";
import { type Content, UNIT_BYTES } from "./content.ts";
import { type Checkpoint, checkpointsOf, digestOf, isOpen } from "./fingerprint.ts";
import { endOf, framingOf, type Known } from "./history.ts";

export interface Comparison {
  known: Known;
  /**
   * - `whole`: the content starts with all of the known input.
   * - `shorter`: it ends first, and agrees as far as can be told.
   * - `gap`: it agrees up to a gap in the ledger.
   */
  outcome: "whole" | "shorter" | "differs" | "gap";
  /** The last checkpoint at which they agree. */
  agreed: number;
  /** The end of the last whole range on which they agree. */
  agreedRanges: number;
  /** The hash of a whole input, to go on from. */
  hash?: Hash;
}

interface Contender {
  result: Comparison;
  checkpoints: Iterator<Checkpoint, undefined>;
  next: Checkpoint | undefined;
}

/** Moves a contender past a checkpoint. `following` is the byte after it, if there is one. */
function check(contender: Contender, hash: Hash, digest: string, following: number | undefined): void {
  const { result } = contender;
  const { offset, digest: expected, range } = contender.next!;
  contender.next = undefined;
  result.outcome = "differs";
  if (!digest.startsWith(expected)) return;
  result.agreed = offset;
  if (range) result.agreedRanges = offset;
  if (range && isOpen(range) && following !== undefined && !closes(framingOf(range), following)) return;
  contender.next = contender.checkpoints.next().value;
  if (contender.next) result.outcome = "shorter";
  else if (offset < endOf(result.known)) result.outcome = "gap";
  else Object.assign(result, { outcome: "whole", hash: hash.copy() });
}

/** Reads `content` once, and only as far as it takes to tell how it stands to each candidate. */
export async function compare(content: Content, candidates: Known[]): Promise<Comparison[]> {
  const contenders = candidates.map((known): Contender => {
    const checkpoints = checkpointsOf(known.ranges);
    const next = checkpoints.next().value;
    return { result: { known, outcome: next ? "shorter" : "gap", agreed: 0, agreedRanges: 0 }, checkpoints, next };
  });
  const hash = createHash("sha256");
  let hashed = 0;
  for (let live = contenders; (live = live.filter(({ next }) => next)).length > 0;) {
    const offset = live.reduce((least, { next }) => Math.min(least, next!.offset), Infinity);
    const mayGoOn = live.some(({ next }) => next!.offset === offset && next!.range && isOpen(next!.range));
    while (offset + Number(mayGoOn) > content.position + content.bytes.length && !content.ended) {
      if (content.bytes.length >= UNIT_BYTES) {
        hash.update(content.bytes.subarray(hashed - content.position));
        await content.pass(content.bytes.length);
        hashed = content.position;
      }
      await content.topUp(UNIT_BYTES);
    }
    const at = offset - content.position;
    if (at > content.bytes.length) break;
    const digest = digestOf(hash.update(content.bytes.subarray(hashed - content.position, at)));
    hashed = offset;
    for (const contender of live)
      if (contender.next!.offset === offset) check(contender, hash, digest, content.bytes[at]);
  }
  return contenders.map(({ result }) => result);
}
