import type { BigIntStats } from "node:fs";
import { DltError, reportOf } from "../../errors.ts";
import type { Unit } from "../source.ts";
import { Content, SAMPLE_BYTES } from "../stream/content.ts";
import { isOpen } from "../stream/fingerprint.ts";
import type { Opening, Sweep } from "../stream/sweep.ts";
import { incompleteEvent } from "../stream/words.ts";
import { GrowingFile, idOf, Rewritten } from "./growing.ts";
import type { Listed } from "./list.ts";
import { settledStampOf } from "./open.ts";

/** How long a writer may pause inside a message, or go on writing to a file that has been rotated. */
const QUIET_MS = 5000;
/** A file that is one message is taken to be whole after this long. */
const SINGLE_QUIET_MS = 1000;
/** A fault may come of catching a file half copied, so it is reported only if it is still there this much later. */
const FAULT_MS = 1000;
/** Reading a long file from its start again and again takes at most this share of the time. */
const REREADING_SHARE = 0.1;

/** One followed file. It keeps its place and its hash between looks, so that a tail costs only its own bytes. */
export class Tail {
  readonly file: GrowingFile;
  /** As of the last listing. */
  stats: BigIntStats;
  /** The stamp that it had at the last look, if that was settled. */
  seen: string | undefined;
  /** Its name has changed, so its writer is about to move on. */
  rotated = false;
  /** Since when none of the source's paths leads to it. */
  goneAt: number | undefined;

  readonly #sweep: Sweep;
  readonly #said = new Set<string>();
  #opening: Opening = {};
  #rereadAt = 0;
  #failing = false;

  constructor({ path, stats }: Listed, sweep: Sweep) {
    this.file = new GrowingFile(idOf(stats), path);
    this.stats = stats;
    this.#sweep = sweep;
  }

  /** Loads what is new. Gives the time at which it wants another look even if nothing changes. */
  async *look(): AsyncGenerator<Unit, number | undefined> {
    try {
      const again = yield* this.#look();
      this.#failing &&= Date.now() < this.#rereadAt;
      return again;
    } catch (error) {
      this.#sweep.pass.signal.throwIfAborted();
      this.#opening = {};
      if (error instanceof DltError) return this.#fail(error);
      if (!(error instanceof Rewritten)) throw error;
      const message = `${this.file.path} was truncated or rewritten, so it is read from its start.`;
      this.#sweep.pass.emit({ type: "notice", level: "info", message });
      this.#said.clear();
      return (this.#rereadAt = 0);
    }
  }

  async *#look(): AsyncGenerator<Unit, number | undefined> {
    const { file } = this;
    const stats = file.hold();
    if (!stats) return undefined;
    const [now, stamp] = [Date.now(), settledStampOf(stats)];
    const changedAt = Math.max(Number(stats.ctimeMs), this.goneAt ?? 0);
    const quietAt = changedAt + (this.#opening.framing === "single" ? SINGLE_QUIET_MS : QUIET_MS);
    const mayEnd = this.rotated || this.#opening.framing === "single";
    file.size = Number(stats.size);
    file.growing = !(mayEnd && now >= quietAt);

    let content = this.#placed();
    if (content) await file.check();
    else if (now < this.#rereadAt) return this.#rereadAt;
    this.seen = stamp;
    content ??= await this.#reopen(stamp);
    const waiting = content && (yield* this.#read(content, stamp));
    if (!stamp || (waiting && !mayEnd && this.#opening.framing === "single")) return now;
    if (now < quietAt) return waiting || this.goneAt !== undefined ? quietAt : undefined;
    if (waiting) this.#warnOnce(waiting);
    return undefined;
  }

  /** The content to go on with, unless a copy has lengthened the input, or its last message may have grown. */
  #placed(): Content | undefined {
    const { cutter } = this.#opening;
    if (!cutter?.last || cutter.content.compressed || isOpen(cutter.last)) return undefined;
    return this.#sweep.history.inputs.get(cutter.input)?.ranges.at(-1) === cutter.last ? cutter.content : undefined;
  }

  /** Gives nothing when the stamp shows that all of it is loaded. */
  async #reopen(stamp: string | undefined): Promise<Content | undefined> {
    const [sweep, file] = [this.#sweep, this.file];
    this.#opening = {};
    if (stamp && stamp === (await sweep.loadedStamp(file.path))) return void sweep.skip(file.size);
    file.rewind();
    const content = new Content(file, file.path, sweep.pass.signal);
    const started = Date.now();
    try {
      this.#opening = await sweep.open(content);
    } finally {
      if (file.position > SAMPLE_BYTES) this.#rereadAt = started + (Date.now() - started) / REREADING_SHARE;
    }
    return content;
  }

  /** Gives what there is to say of bytes that must wait. */
  async *#read(content: Content, stamp: string | undefined): AsyncGenerator<Unit, string | undefined> {
    const [sweep, { path }] = [this.#sweep, this.file];
    const { framing, cutter, known } = this.#opening;
    if (cutter) yield* sweep.cut(cutter);
    const waiting = known && !content.cut ? undefined : incompleteEvent(content, framing, cutter?.blank);
    const input = (cutter ?? known)?.input;
    if (input && this.goneAt === undefined) sweep.note(path, input, waiting ? undefined : stamp);
    if (this.#placed()) content.awaitGrowth();
    else this.#opening = { framing };
    if (!waiting || framing || content.cut) return waiting?.message;
    return `${path} does not show its framing so far. It loads once it does, or once \`framing\` is set.`;
  }

  #fail(error: DltError): number | undefined {
    this.#rereadAt = Math.max(this.#rereadAt, Date.now() + FAULT_MS);
    if (!this.#failing) {
      this.#failing = true;
      return this.#rereadAt;
    }
    // Copy-and-truncate leaves such a copy whenever bytes that were loaded came too late to be copied.
    if (error.code === "input_unsure") this.#warnOnce(error.message);
    else if (this.#isNews(error.code)) this.#sweep.pass.emit({ type: "problem", error: reportOf(error) });
    return undefined;
  }

  #warnOnce(message: string): void {
    if (this.#isNews("waiting")) this.#sweep.pass.emit({ type: "notice", level: "warning", message });
  }

  #isNews(topic: string): boolean {
    return this.#said.size < this.#said.add(topic).size;
  }
}
