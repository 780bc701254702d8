import type { Hash } from "node:crypto";
import { failure, usageError } from "../../errors.ts";
import type { Emit } from "../../events.ts";
import type { Framing } from "../../protobuf/options.ts";
import { compare, type Comparison } from "./compare.ts";
import { type Content, SAMPLE_BYTES } from "./content.ts";
import { isOpen, mayAgreeWith } from "./fingerprint.ts";
import { endOf, familyOf, framingOf, type History, type Known } from "./history.ts";

/** What is to be done with an input. */
export type Verdict =
  | { action: "load"; input: string }
  | { action: "continue"; known: Known; hash: Hash }
  | { action: "replace"; input: string; old: Known; sameContent: boolean }
  | { action: "skip"; known: Known };

export interface Question {
  content: Content;
  firstRecord: Buffer;
  /** Where the first frame ends. */
  firstEnd: number;
  framing: Framing;
  layout: string;
  history: History;
  force: boolean;
  /** `next` is for a feed, whose changed content is its next snapshot and no edit. */
  onChange: "stop" | "append" | "next";
  emit: Emit;
}

/** Whether rows that came from this very place are no longer what it holds. */
function wasEdited({ known, outcome, agreedRanges }: Comparison, { content: { origin }, history }: Question): boolean {
  if (outcome === "gap") return true;
  const own = known.ranges.findLast((range) => range.origin === origin);
  if (!own || history.isFresh(known)) return false;
  // What lies past its own ranges came from a longer copy, and says nothing of this one.
  return own.end > agreedRanges || (outcome === "differs" && agreedRanges === endOf(known));
}

function editedError({ known, outcome, agreed }: Comparison, origin: string): Error {
  const found = {
    gap: "has a gap among its ranges in the ledger",
    shorter: `is now shorter than the ${endOf(known)} bytes that were loaded from it`,
    differs: `starts as it did when it was loaded, but differs somewhere after byte ${agreed}`,
  };
  return failure(
    "input_changed",
    `${origin} ${found[outcome as keyof typeof found]}. Nothing more was loaded from it.`,
    "Run with --force to replace its rows, or set `on_change: append` on the source to load it again beside them.",
  );
}

/** The ledger has hashes at some offsets only, so the end of a shorter input cannot be compared. */
function unsureError({ known, agreed }: Comparison, { origin }: Content, size: number): Error {
  return failure(
    "input_unsure",
    `${origin} looks like a shorter copy of ${known.ranges.at(-1)!.origin}, which is loaded: its first ${agreed} ` +
      `bytes are the same, and the last ${size - agreed} cannot be compared. Nothing was loaded from it.`,
    "If it is a copy, leave it out of the source. If not, set `on_change: append` on the source to load all of it.",
  );
}

/** Holds an input against the history. It moves the content's window, and writes nothing. */
export async function settle(question: Question): Promise<Verdict> {
  const { content, history, layout, force, onChange } = question;
  const { origin } = content;
  const family = familyOf(question.firstRecord);
  const digest = content.stored.snapshot?.digest;
  const load = (): Verdict => ({ action: "load", input: history.nextInput(family, digest) });
  await history.recallFamily(family, digest);
  const isKin = (known: Known) => known.input.startsWith(family);
  const replace = (old: Known, sameContent: boolean): Verdict => {
    return { action: "replace", input: isKin(old) ? old.input : history.nextInput(family), old, sameContent };
  };

  // Thousands of files may share a header record, so most of a family is ruled out without a comparison.
  const mayAgree = mayAgreeWith(content.bytes.subarray(0, SAMPLE_BYTES));
  const kin = history.family(family).filter(({ ranges }) => mayAgree(ranges[0]));
  // The same bytes have another first record when they are framed another way, or when that record has grown.
  const mayBeRelated = ({ ranges: [first] }: Known) =>
    framingOf(first) !== question.framing || (isOpen(first) && onChange !== "next");
  const earlier = history.from(origin).filter((known) => (isKin(known) ? onChange !== "next" : mayBeRelated(known)));
  const candidates = [...new Set([...earlier, ...kin])];
  const results = (await compare(content, candidates)).filter((it) => isKin(it.known) || it.agreedRanges > 0);

  const [whole] = results.filter((it) => it.outcome === "whole").toSorted((a, b) => b.agreed - a.agreed);
  if (whole) {
    if (force && !history.isFresh(whole.known)) return replace(whole.known, true);
    const other = whole.known.ranges.find((range) => range.layout !== layout);
    if (!other) return { action: "continue", known: whole.known, hash: whole.hash! };
    throw usageError(
      "layout_changed",
      `${origin} was loaded with ${other.layout}, and would now be read with ${layout}.`,
      "Run with --force to replace its rows, or load it into another table.",
    );
  }

  const shorter = results.filter((it) => it.outcome === "shorter");
  // A compressed file that is still being written says nothing yet about an edit.
  if (content.cut && shorter.length > 0) return { action: "skip", known: shorter[0].known };

  const size = content.position + content.bytes.length;
  if (onChange === "next") {
    const again = shorter.find((it) => it.agreedRanges === size);
    return again ? { action: "skip", known: again.known } : load();
  }

  const edited = results.findLast((it) => wasEdited(it, question));
  if (edited && force) return replace(edited.known, false);
  if (edited && onChange === "stop") throw editedError(edited, origin);

  const copy = shorter.find(
    (it) =>
      !wasEdited(it, question) && (content.growing || it.agreed > question.firstEnd || size === question.firstEnd),
  );
  if (copy?.agreed === size) {
    const message = `${origin} is a shorter copy of ${copy.known.ranges.at(-1)!.origin}, which is loaded.`;
    if (!content.growing) question.emit({ type: "notice", level: "info", message });
    return { action: "skip", known: copy.known };
  }
  // A followed file may be a copy that is still being made.
  if (copy && (onChange === "stop" || content.growing)) throw unsureError(copy, content, size);

  const near = edited ?? copy ?? results.find((it) => it.agreedRanges > question.firstEnd);
  if (near) {
    const start = `${origin} starts as ${near.known.ranges[0].origin} did when it was loaded, and then differs`;
    const message = `${start}. It loads whole, as a new input, so the rows that they share will be there twice.`;
    question.emit({ type: "notice", level: "warning", message });
  }
  return load();
}
