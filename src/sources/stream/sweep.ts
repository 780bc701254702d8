import { DltError, reportOf } from "../../errors.ts";
import type { Framing } from "../../protobuf/options.ts";
import type { Extent, Pass, Unit } from "../source.ts";
import { type Chooser, chooseFraming } from "./choose-framing.ts";
import { Content, SAMPLE_BYTES } from "./content.ts";
import { nextFrames } from "./cut.ts";
import { endOf, framingOf, hasGap, type History, type Known } from "./history.ts";
import type { Input } from "./input.ts";
import { settle } from "./settle.ts";
import type { Stamped, Stamps } from "./stamps.ts";
import { unitsOf } from "./units.ts";
import { inBrief } from "./words.ts";

export interface Settings extends Chooser {
  framing: Framing | "auto";
  append: boolean;
  layout(framing: Framing): string;
}

/** One pass over a source's inputs. */
export class Sweep {
  readonly #pass: Pass;
  readonly #settings: Settings;
  readonly #history: History;
  readonly #stamps: Stamps;
  readonly #announced = new Set<Framing>();
  /** Stored bytes that needed no loading and are not yet reported, so that idle files make one event. */
  #skipped = 0;

  constructor(pass: Pass, settings: Settings, history: History, stamps: Stamps) {
    this.#pass = pass;
    this.#settings = settings;
    this.#history = history;
    this.#stamps = stamps;
  }

  async *units(inputs: Input[]): AsyncGenerator<Unit> {
    const { emit, signal, force, only, shard } = this.#pass;
    const sized = inputs.every(({ size }) => size !== null);
    emit({ type: "plan", measure: "bytes", total: sized ? inputs.reduce((sum, { size }) => sum + size!, 0) : null });
    for (const input of inputs) {
      try {
        signal.throwIfAborted();
        yield* this.#visit(input, inputs.length === 1);
      } catch (error) {
        signal.throwIfAborted();
        if (inputs.length === 1 || !(error instanceof DltError)) throw error;
        emit({ type: "problem", error: reportOf(error) });
      }
    }
    this.#reportSkipped();
    if (force && !only && !shard) this.#reportKept();
  }

  /** It reads no file, so one that has changed is taken to have grown. */
  extent(inputs: Input[]): Extent {
    const unknown = { position: null, head: null, lag: null, held: [], gaps: [] };
    if (inputs.some(({ size }) => size === null)) return unknown;
    let [position, head] = [0, 0];
    for (const { origin, address = origin, size, stamp } of inputs) {
      const loaded = this.#stillLoaded(this.#stamps.get(address));
      const known = this.#history.from(origin).at(-1);
      head += size!;
      position += loaded && loaded.stamp === stamp ? size! : Math.min(known ? endOf(known) : 0, size!);
    }
    return { position, head, lag: head - position, held: [{ start: 0, end: position }], gaps: [] };
  }

  async *#visit(input: Input, alone: boolean): AsyncGenerator<Unit> {
    const { origin, address = origin } = input;
    const loaded = this.#stillLoaded(this.#stamps.get(address));
    const stored = await input.open(this.#pass, loaded?.stamp);
    if (!stored) {
      this.#stamps.set(address, loaded!);
      this.#skipped += input.size ?? 0;
      return;
    }
    if (alone && input.size === null && stored.size) {
      this.#pass.emit({ type: "plan", measure: "bytes", total: stored.size });
    }
    const content = new Content(stored, origin, this.#pass.signal);
    try {
      const known = yield* this.#load(content, stored.size ?? 0);
      if (!known || !stored.stamp) return;
      const { end, digest } = known.ranges.at(-1)!;
      this.#stamps.set(address, { stamp: stored.stamp, input: known.input, end, digest });
    } finally {
      await content.close();
    }
  }

  /** Gives the known input that holds all of the content, if one now does. */
  async *#load(content: Content, storedSize: number): AsyncGenerator<Unit, Known | undefined> {
    const { emit, force = false } = this.#pass;
    const history = this.#history;
    const framing = await this.#framingOf(content);
    const first = framing && (await nextFrames(content, framing, SAMPLE_BYTES));
    if (!framing || !first?.count) {
      content.take(first?.end ?? 0);
      this.#reportIncomplete(content, framing);
      this.#skipped += storedSize;
      return undefined;
    }

    const layout = this.#settings.layout(framing);
    const firstRecord = content.bytes.subarray(first.startOf(0), first.endOf(0));
    const firstEnd = first.count > 1 ? first.headOf(1) : first.end;
    const { append } = this.#settings;
    const verdict = await settle({ content, firstRecord, firstEnd, layout, history, force, append, emit });
    if (verdict.action === "skip") {
      this.#skipped += storedSize;
      if (content.cut) this.#reportIncomplete(content, framing);
      return content.cut ? undefined : verdict.known;
    }

    if (verdict.action === "replace") history.forget(verdict.old);
    await content.seek(verdict.action === "continue" ? endOf(verdict.known) : 0);
    let reported = content.storedPosition;
    this.#skipped += reported;
    for await (const unit of unitsOf(content, framing, layout, verdict)) {
      this.#reportSkipped();
      history.add(unit.range, true);
      reported += unit.progress;
      yield unit;
    }
    this.#skipped += Math.max(0, storedSize - reported);
    if (this.#reportIncomplete(content, framing)) return undefined;
    return verdict.action === "continue" ? verdict.known : history.inputs.get(verdict.input);
  }

  async #framingOf(content: Content): Promise<Framing | undefined> {
    if (this.#settings.framing !== "auto") return this.#settings.framing;
    await content.fill(SAMPLE_BYTES);
    if (content.bytes.length === 0) return undefined;
    const choice = await chooseFraming(content, this.#history, this.#settings);
    if (choice?.reason && !this.#announced.has(choice.framing)) {
      this.#announced.add(choice.framing);
      const message = `Chose ${choice.framing} framing for ${content.origin}: ${choice.reason}.`;
      this.#pass.emit({ type: "notice", level: "info", message });
    }
    return choice?.framing;
  }

  /** A stamp counts only while the ledger has what it stands for, read as it would be today. */
  #stillLoaded(stamped: Stamped | undefined): Stamped | undefined {
    const known = stamped && this.#history.inputs.get(stamped.input);
    if (!known || this.#pass.force || hasGap(known)) return undefined;
    const { framing } = this.#settings;
    const layout = this.#settings.layout(framing === "auto" ? framingOf(known.ranges[0]) : framing);
    if (known.ranges.some((range) => range.layout !== layout)) return undefined;
    return known.ranges.some(({ end, digest }) => end === stamped.end && digest === stamped.digest)
      ? stamped
      : undefined;
  }

  #reportIncomplete({ origin, position: offset, bytes, cut }: Content, framing: Framing | undefined): boolean {
    if (bytes.length === 0 && !cut) return false;
    const where = cut ? "before its compressed data does" : `inside the ${framing} frame at offset ${offset}`;
    const message = `${origin} ends ${where}. The rest loads once it is whole.`;
    this.#pass.emit({ type: "incomplete", origin, offset, message });
    return true;
  }

  #reportSkipped(): void {
    if (this.#skipped > 0) this.#pass.emit({ type: "skip", progress: this.#skipped });
    this.#skipped = 0;
  }

  #reportKept(): void {
    const kept = [...this.#history.inputs.values()].filter(({ fresh }) => !fresh);
    if (kept.length === 0) return;
    const origins = inBrief(kept.map(({ ranges }) => ranges.at(-1)!.origin));
    const message = `--force kept the rows of content that it could not read again, from ${origins}.`;
    this.#pass.emit({ type: "notice", level: "warning", message });
  }
}
