import { createHash, type Hash } from "node:crypto";
import type { Range } from "../../ledger/entry.ts";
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

/** Cuts content into units. It keeps the running hash, so it can go on when the content has grown. */
export class Cutter {
  readonly content: Content;
  readonly input: string;
  /** The range that ends where the window starts. */
  last: Range | undefined;
  /** How many bytes at the start of the window are only line ends, once the units have run out. */
  blank = 0;

  readonly #framing: Framing;
  readonly #layout: string;
  readonly #hash: Hash;
  #replacing: Replacing | undefined;

  constructor(content: Content, framing: Framing, layout: string, verdict: Loading) {
    const continuing = verdict.action === "continue";
    this.content = content;
    this.input = continuing ? verdict.known.input : verdict.input;
    this.last = continuing ? verdict.known.ranges.at(-1) : undefined;
    this.#framing = framing;
    this.#layout = layout;
    this.#hash = continuing ? verdict.hash : createHash("sha256");
    this.#replacing = verdict.action === "replace" ? verdict : undefined;
  }

  /** It leaves in the window what is not a whole frame. With `until`, it reads no further than it must to get there. */
  async *units(until = Infinity): AsyncGenerator<Unit> {
    const units = this.#cut(until);
    yield* this.#replacing ? replacing(units, this.content, this.#replacing) : units;
    this.#replacing = undefined;
  }

  async *#cut(until: number): AsyncGenerator<Unit> {
    const { content, input } = this;
    const [framing, layout] = [this.#framing, this.#layout];
    const oldEnds = this.#replacing?.sameContent ? this.#replacing.old.ranges.map(({ end }) => end) : [];
    for (let old = 0; content.position < until;) {
      const { position, storedPosition, origin } = content;
      while (oldEnds[old] <= position) old++;
      const size = old < oldEnds.length ? oldEnds[old] - position : UNIT_BYTES;
      // However slowly the bytes come, a range that is replaced must be read whole.
      if (this.#replacing) await content.fill(size);
      const frames = await nextFrames(content, framing, size, this.last && isOpen(this.last) ? 1 : 0);
      this.blank = frames.count === 0 ? Math.min(frames.end, content.bytes.length) : 0;
      if (frames.count === 0) return;
      const bytes = content.take(frames.end);
      const lengthens = this.#mayLengthen() ? this.last : undefined;
      const hashes = fingerprint(this.#hash, bytes, endsOpen(framing, frames), lengthens);
      const storedBytes = Math.max(0, content.storedPosition - storedPosition);
      this.last = { input, start: lengthens?.start ?? position, end: content.position, layout, origin, ...hashes };
      yield {
        range: this.last,
        lengthens,
        records: unpack(framing, frames.records(bytes, position)),
        ownsBytes: true,
        receivedAt: content.stored.snapshot?.receivedAt ?? Date.now(),
        storedBytes,
        progress: storedBytes,
      };
    }
  }

  /** A snapshot ends a range of its own, by which it is known if it is offered again. */
  #mayLengthen(): boolean {
    const { content, last } = this;
    if (!last || this.#replacing || content.stored.snapshot) return false;
    return last.origin === content.origin && content.position - last.start <= UNIT_BYTES;
  }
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
  const shrank = held && content.ended && !content.cut && held.range.end < endOf(old);
  if (shrank && held?.replaces) held.replaces.range.end = BEYOND;
  if (held) yield held;
}
