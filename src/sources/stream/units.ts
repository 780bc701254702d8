import { createHash } from "node:crypto";
import type { Frames } from "../../protobuf/framing/frames.ts";
import { endsOpen, unpack } from "../../protobuf/framing/index.ts";
import type { Framing } from "../../protobuf/options.ts";
import type { Unit } from "../source.ts";
import { type Content, UNIT_BYTES } from "./content.ts";
import { nextFrames } from "./cut.ts";
import { fingerprint, isOpen } from "./fingerprint.ts";
import { endOf } from "./history.ts";
import type { Verdict } from "./settle.ts";

const BEYOND = Number.MAX_SAFE_INTEGER;

type Loading = Exclude<Verdict, { action: "skip" }>;
type Replacing = Extract<Verdict, { action: "replace" }>;

/** Cuts the rest of the content into units. It leaves in the window what is not a whole frame. */
async function* cutUnits(content: Content, framing: Framing, layout: string, verdict: Loading): AsyncGenerator<Unit> {
  const continuing = verdict.action === "continue";
  const input = continuing ? verdict.known.input : verdict.input;
  const hash = continuing ? verdict.hash : createHash("sha256");
  const oldEnds = verdict.action === "replace" && verdict.sameContent ? verdict.old.ranges.map(({ end }) => end) : [];
  let open = continuing && isOpen(verdict.known.ranges.at(-1)!);
  let frames: Frames;
  for (let old = 0; ;) {
    const { position: start, storedPosition } = content;
    while (oldEnds[old] <= start) old++;
    frames = await nextFrames(content, framing, old < oldEnds.length ? oldEnds[old] - start : UNIT_BYTES, Number(open));
    if (frames.count === 0) break;
    open = endsOpen(framing, frames);
    const bytes = content.take(frames.end);
    const storedBytes = Math.max(0, content.storedPosition - storedPosition);
    yield {
      range: { input, start, end: content.position, layout, origin: content.origin, ...fingerprint(hash, bytes, open) },
      records: unpack(framing, frames.records(bytes, start)),
      receivedAt: Date.now(),
      storedBytes,
      progress: storedBytes,
    };
  }
  content.take(Math.min(frames.end, content.bytes.length));
}

/** Says of each unit what it replaces. Each is held until the next is cut, since the last replaces all beyond it. */
async function* replacing(units: AsyncIterable<Unit>, content: Content, { old, input }: Replacing) {
  const unchanged = new Set(old.ranges.map(({ digest }) => digest));
  let held: Unit | undefined;
  for await (const unit of units) {
    if (held) yield held;
    held = unit;
    const { start, end, digest } = unit.range;
    // From an edit on, old rows go at once. Left for later, they would shut out new rows that have their keys.
    if (input === old.input) unit.replaces = { range: { input, start, end: unchanged.has(digest) ? end : BEYOND } };
    // Under a new name, nothing would tie leftovers to this input after a kill, so the old one goes all at once.
    else if (start === 0) unit.replaces = { range: { input: old.input, start, end: BEYOND } };
  }
  if (held?.replaces && content.final && held.range.end < endOf(old)) held.replaces.range.end = BEYOND;
  if (held) yield held;
}

export function unitsOf(content: Content, framing: Framing, layout: string, verdict: Loading): AsyncIterable<Unit> {
  const units = cutUnits(content, framing, layout, verdict);
  return verdict.action === "replace" ? replacing(units, content, verdict) : units;
}
