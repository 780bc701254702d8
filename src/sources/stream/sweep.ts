import { DltError, reportOf } from "../../errors.ts";
import type { Extent } from "../../events.ts";
import type { Framing } from "../../protobuf/options.ts";
import type { Pass, Unit } from "../source.ts";
import { type Chooser, chooseFraming } from "./choose-framing.ts";
import { Content, SAMPLE_BYTES } from "./content.ts";
import { nextFrames } from "./cut.ts";
import { isPartOf } from "./fingerprint.ts";
import { endOf, framingOf, hasGap, type History, type Known } from "./history.ts";
import type { Input } from "./input.ts";
import type { StreamOptions } from "./options.ts";
import { settle } from "./settle.ts";
import type { Stamped, Stamps } from "./stamps.ts";
import { Cutter } from "./units.ts";
import { incompleteEvent, inBrief } from "./words.ts";

export interface Settings extends Chooser {
  framing: Framing | "auto";
  onChange: StreamOptions["on_change"];
  layout(framing: Framing): string;
}

/** What the start of an input has shown. With neither `cutter` nor `known`, it has no whole frame yet. */
export interface Opening {
  framing?: Framing;
  cutter?: Cutter;
  /** The input that it is a shorter copy of. */
  known?: Known;
}

/** One pass over a source's inputs. */
export class Sweep {
  readonly pass: Pass;
  readonly history: History;
  readonly stamps: Stamps;
  readonly #settings: Settings;
  readonly #announced = new Set<Framing>();
  #force: boolean;
  /** Stored bytes that needed no loading and are not yet reported, so that idle files make one event. */
  #skipped = 0;
  /** Stored bytes that have been skipped or cut into units. */
  #done = 0;

  constructor(pass: Pass, settings: Settings, history: History, stamps: Stamps) {
    this.pass = pass;
    this.history = history;
    this.stamps = stamps;
    this.#settings = settings;
    this.#force = pass.force ?? false;
  }

  async *units(inputs: Input[]): AsyncGenerator<Unit> {
    const { emit, signal } = this.pass;
    this.plan(inputs.every(({ size }) => size !== null) ? inputs.reduce((sum, { size }) => sum + size!, 0) : null);
    for (const input of inputs) {
      try {
        signal.throwIfAborted();
        yield* this.visit(input, inputs.length === 1);
      } catch (error) {
        signal.throwIfAborted();
        if (inputs.length === 1 || !(error instanceof DltError)) throw error;
        emit({ type: "problem", error: reportOf(error) });
      }
    }
    this.endRound();
  }

  /** It reads no file, so one that has changed is taken to have grown. */
  extent(inputs: Input[]): Extent {
    let [position, head] = [0, 0];
    for (const { origin, address = origin, size, stamp } of inputs) {
      const loaded = this.#stillLoaded(address);
      const known = loaded ? this.history.inputs.get(loaded.input) : this.history.from(origin).at(-1);
      head += size!;
      position += loaded && loaded.stamp === stamp ? size! : Math.min(known ? endOf(known) : 0, size!);
    }
    return { position, head, lag: head - position, held: [{ start: 0, end: position }], gaps: [] };
  }

  /** Says how many stored bytes lie ahead. */
  plan(bytes: number | null): void {
    this.pass.emit({ type: "plan", measure: "bytes", total: bytes === null ? null : this.#done + bytes });
  }

  skip(bytes: number): void {
    this.#skipped += bytes;
    this.#done += bytes;
  }

  /** Every input has been seen. From here on nothing is forced, and what was loaded counts as old. */
  endRound(): void {
    this.#reportSkipped();
    if (this.#force && !this.pass.only && !this.pass.shard) this.#reportKept();
    this.#force = false;
    this.history.age();
  }

  /** The stamp that an input had when it held nothing that the ledger lacks. */
  async loadedStamp(address: string): Promise<string | undefined> {
    const stamped = this.stamps.keep(address);
    if (stamped) await this.history.recall([stamped.input]);
    return this.#stillLoaded(address)?.stamp;
  }

  /** Notes which input is at an address, with a stamp if the ledger is about to have all of it. */
  note(address: string, input: string, stamp: string | undefined): void {
    const last = this.history.inputs.get(input)?.ranges.at(-1);
    if (!last) return;
    const { start, end, digest, details } = last;
    this.stamps.set(address, { stamp, input, start, end, digest, details });
  }

  /** Loads what one input has now. */
  async *visit(input: Input, alone = false): AsyncGenerator<Unit> {
    const { origin, address = origin } = input;
    const stored = await input.open(this.pass, await this.loadedStamp(address));
    if (!stored) return this.skip(input.size ?? 0);
    if (alone && input.size === null && stored.size) this.plan(stored.size);
    const content = new Content(stored, origin, this.pass.signal);
    try {
      const before = this.#done;
      const { framing, cutter, known } = await this.open(content);
      if (cutter) yield* this.cut(cutter);
      this.skip(Math.max(0, (stored.size ?? 0) - (this.#done - before)));
      if (this.pass.only) return;
      const incomplete = known && !content.cut ? undefined : incompleteEvent(content, framing, cutter?.blank);
      if (incomplete) this.pass.emit(incomplete);
      const name = (cutter ?? known)?.input;
      if (name) this.note(address, name, incomplete ? undefined : stored.stamp);
    } finally {
      await content.close();
    }
  }

  /** Holds content against the history, and moves its window to where loading starts. */
  async open(content: Content): Promise<Opening> {
    const { history, pass } = this;
    const framing = await this.#framingOf(content);
    const first = framing && (await nextFrames(content, framing, SAMPLE_BYTES));
    if (!framing || !first?.count) {
      content.take(first?.end ?? 0);
      return { framing };
    }
    const layout = this.#settings.layout(framing);
    const verdict = await settle({
      content,
      firstRecord: content.bytes.subarray(first.startOf(0), first.endOf(0)),
      firstEnd: first.count > 1 ? first.headOf(1) : first.end,
      framing,
      layout,
      history,
      force: this.#force,
      onChange: this.#settings.onChange ?? (pass.snapshots ? "next" : "stop"),
      emit: pass.emit,
    });
    if (verdict.action === "skip") return { framing, known: verdict.known };
    if (pass.only && !(verdict.action === "replace" && verdict.old.input === verdict.input)) return { framing };
    if (verdict.action === "replace") history.forget(verdict.old);
    await content.seek(verdict.action === "continue" ? endOf(verdict.known) : 0);
    this.skip(content.storedPosition);
    return { framing, cutter: new Cutter(content, framing, layout, verdict) };
  }

  async *cut(cutter: Cutter): AsyncGenerator<Unit> {
    // A check of old ranges must not wait for the end of a stream that has none.
    const wanted = this.pass.only?.filter(({ input }) => input === cutter.input);
    for await (const unit of cutter.units(wanted?.reduce((most, { end }) => Math.max(most, end), 0))) {
      this.#reportSkipped();
      this.history.add(unit.range, true);
      this.#done += unit.progress;
      yield unit;
    }
  }

  async #framingOf(content: Content): Promise<Framing | undefined> {
    if (this.#settings.framing !== "auto") return this.#settings.framing;
    const choice = await chooseFraming(content, this.history, this.#settings);
    if (choice?.reason && !this.#announced.has(choice.framing)) {
      this.#announced.add(choice.framing);
      const message = `Chose ${choice.framing} framing for ${content.origin}: ${choice.reason}.`;
      this.pass.emit({ type: "notice", level: "info", message });
    }
    return choice?.framing;
  }

  /** A stamp counts only while the ledger has what it stands for, read as it would be today. */
  #stillLoaded(address: string): Stamped | undefined {
    const stamped = this.stamps.get(address);
    const known = stamped && this.history.inputs.get(stamped.input);
    if (!known || this.#force || hasGap(known)) return undefined;
    const { framing } = this.#settings;
    const layout = this.#settings.layout(framing === "auto" ? framingOf(known.ranges[0]) : framing);
    if (known.ranges.some((range) => range.layout !== layout)) return undefined;
    return known.ranges.some((range) => isPartOf(stamped, range)) ? stamped : undefined;
  }

  #reportSkipped(): void {
    if (this.#skipped > 0) this.pass.emit({ type: "skip", progress: this.#skipped });
    this.#skipped = 0;
  }

  #reportKept(): void {
    const kept = [...this.history.inputs.values()].filter((known) => !this.history.isFresh(known));
    if (kept.length === 0) return;
    const origins = inBrief(kept.map(({ ranges }) => ranges.at(-1)!.origin));
    const message = `--force kept the rows of content that it could not read again, from ${origins}.`;
    this.pass.emit({ type: "notice", level: "warning", message });
  }
}
