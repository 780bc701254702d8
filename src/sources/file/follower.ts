import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DltError } from "../../errors.ts";
import type { Unit } from "../source.ts";
import { GATHER_MS, UNIT_BYTES } from "../stream/content.ts";
import type { Sweep } from "../stream/sweep.ts";
import { idOf } from "./growing.ts";
import { type Listed, listFilesIfAny } from "./list.ts";
import { stampOf } from "./open.ts";
import { Tail } from "./tail.ts";
import { Watch } from "./watch.ts";

/** The most recently written files stay open, so that they can be finished after a rename or a deletion. */
const MOST_HELD = 128;
/** With no hint of a change, the paths are listed this often at most, and for at most this share of the time. */
const LISTING_MS = 250;
const IDLE_LISTING_SHARE = 0.002;
/** The share when names keep coming and going. */
const BUSY_LISTING_SHARE = 0.25;
const STAMPS_MS = 1000;

/** A file that has been rotated comes before the one that took its name. */
const oldestFirst = (a: Tail, b: Tail) =>
  Number(b.rotated) - Number(a.rotated) || Number(a.stats.mtimeNs - b.stats.mtimeNs);

/** Reads files as they grow, rotate and appear, until the pass is stopped. A file is known by its inode. */
export class Follower {
  readonly #patterns: string[];
  readonly #sweep: Sweep;
  readonly #watch: Watch;
  readonly #byId = new Map<string, Tail>();
  #byPath = new Map<string, Tail>();
  /** The least recently written comes first. */
  readonly #held = new Set<Tail>();
  /** When each is to be looked at. */
  readonly #due = new Map<Tail, number>();
  #listed = { at: -Infinity, tookMs: 0 };
  #stampsAt = Infinity;

  constructor(patterns: string[], sweep: Sweep) {
    this.#patterns = patterns;
    this.#sweep = sweep;
    this.#watch = new Watch(patterns, sweep.pass.signal);
  }

  async *units(): AsyncGenerator<Unit> {
    const { stamps, pass } = this.#sweep;
    try {
      for (let first = true; ; first = false) {
        yield* this.#round(first);
        if (Date.now() >= this.#stampsAt) {
          this.#stampsAt = Infinity;
          await stamps.write();
        }
        const next = this.#due.values().reduce((a, b) => Math.min(a, b), Math.min(this.#listingAt, this.#stampsAt));
        await this.#watch.wait(next - Date.now());
        await sleep(GATHER_MS, undefined, { signal: pass.signal });
      }
    } finally {
      this.#watch.close();
      for (const { file } of this.#byId.values()) file.close();
      if (this.#stampsAt < Infinity) await stamps.write();
    }
  }

  get #listingAt(): number {
    const { at, tookMs } = this.#listed;
    if (Date.now() < at) return 0;
    return at + (this.#watch.renamed ? tookMs / BUSY_LISTING_SHARE : Math.max(LISTING_MS, tookMs / IDLE_LISTING_SHARE));
  }

  async *#round(first: boolean): AsyncGenerator<Unit> {
    if (Date.now() >= this.#listingAt) this.#list();
    for (const path of this.#watch.written) if (this.#byPath.has(path)) this.#due.set(this.#byPath.get(path)!, 0);
    this.#watch.written.clear();
    const now = Date.now();
    const tails = [...this.#due].flatMap(([tail, at]) => (at <= now ? tail : [])).toSorted(oldestFirst);
    const backlog = tails.reduce((sum, { stats, file }) => sum + Math.max(0, Number(stats.size) - file.position), 0);
    if (first || backlog > UNIT_BYTES) this.#sweep.plan(backlog);
    if (first && tails.length === 0) {
      const message = `No file is at ${this.#patterns.join(" or ")} yet. It loads once there is one.`;
      this.#sweep.pass.emit({ type: "notice", level: "info", message });
    }
    for (const tail of tails) yield* this.#look(tail);
    this.#sweep.endRound();
  }

  async *#look(tail: Tail): AsyncGenerator<Unit> {
    this.#stampsAt = Math.min(this.#stampsAt, Date.now() + STAMPS_MS);
    const again = yield* tail.look();
    if (!this.#held.has(tail) && tail.goneAt === undefined) tail.file.close();
    if (again !== undefined) return void this.#due.set(tail, again);
    this.#due.delete(tail);
    if (tail.goneAt === undefined) return;
    tail.file.close();
    this.#byId.delete(tail.file.id);
  }

  #list(): void {
    const started = performance.now();
    this.#watch.renamed = false;
    const listed = this.#patterns.flatMap(listFilesIfAny).filter(({ stats }) => stats.isFile());
    const before = this.#byPath;
    const found = new Map(listed.map((each) => [idOf(each.stats), each]));
    this.#byPath = new Map(found.entries().map(([id, each]) => [each.path, this.#meet(id, each)]));
    for (const path of before.keys()) if (!this.#byPath.has(path)) this.#sweep.stamps.delete(path);
    for (const [id, tail] of this.#byId) {
      if (found.has(id)) continue;
      tail.goneAt ??= Date.now();
      tail.rotated = true;
      this.#held.delete(tail);
      this.#due.set(tail, 0);
    }
    const changed = [...this.#byPath.values()].filter(({ stats, seen }) => stampOf(stats) !== seen);
    for (const tail of changed) this.#due.set(tail, 0);
    this.#watch.cover(new Set(listed.map(({ path }) => dirname(path))));
    this.#listed = { at: Date.now(), tookMs: performance.now() - started };
    for (const tail of changed.toSorted(oldestFirst).slice(-MOST_HELD)) this.#hold(tail);
  }

  #meet(id: string, listed: Listed): Tail {
    const known = this.#byId.get(id);
    // A file that was not held may have been deleted, and its inode given to another.
    const isSame = known && (known.file.path === listed.path || known.stats.birthtimeNs === listed.stats.birthtimeNs);
    if (known && !isSame) this.#due.delete(known);
    if (known && !isSame) known.file.close();
    const tail = isSame ? known : new Tail(listed, this.#sweep);
    tail.rotated ||= tail.file.path !== listed.path;
    tail.file.path = listed.path;
    tail.stats = listed.stats;
    tail.goneAt = undefined;
    this.#byId.set(id, tail);
    return tail;
  }

  #hold(tail: Tail): void {
    this.#held.delete(tail);
    this.#held.add(tail);
    try {
      tail.file.hold();
    } catch (error) {
      // Its look meets the same fault, and reports it.
      if (!(error instanceof DltError)) throw error;
    }
    if (this.#held.size <= MOST_HELD) return;
    const [oldest] = this.#held;
    this.#held.delete(oldest);
    oldest.file.close();
  }
}
