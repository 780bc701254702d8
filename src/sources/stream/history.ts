import { hash } from "node:crypto";
import type { Ledger, Range } from "../../ledger/entry.ts";
import { FRAMINGS, type Framing } from "../../protobuf/options.ts";

const PREFIX = "bytes:";
/** How many of a family's numbers are first looked for at once. */
const VARIANTS_ASKED = 8;

/** An input that the ledger has, or will have once this pass's units are committed. */
export interface Known {
  input: string;
  /** In order. */
  ranges: Range[];
}

/** What all inputs that start with the same record have in their names. */
export const familyOf = (firstRecord: Buffer): string => `${PREFIX}${hash("sha256", firstRecord).slice(0, 32)}:`;

export const layoutOf = (recordKind: string, framing: Framing): string => `message ${recordKind}, framing ${framing}`;

export const framingOf = (range: Range): Framing => FRAMINGS.find((name) => range.layout.endsWith(` ${name}`))!;

export const endOf = (known: Known): number => known.ranges.at(-1)!.end;

export const hasGap = ({ ranges }: Known): boolean =>
  ranges.some(({ start }, i) => start !== (ranges[i - 1]?.end ?? 0));

const familyIn = (input: string) => input.slice(0, input.lastIndexOf(":") + 1);

/** A feed's snapshots may all start alike. Named by their hashes, each is found without reading the others. */
const snapshotName = (family: string, digest: string) => `${family}x${digest.slice(0, 32)}`;

function file(index: Map<string, Set<Known>>, key: string, known: Known): void {
  index.set(key, (index.get(key) ?? new Set<Known>()).add(known));
}

/** What a table has from files, URLs and commands, kept up to date as a pass goes on. */
export class History {
  readonly inputs = new Map<string, Known>();
  readonly framings = new Set<Framing>();
  readonly #byFamily = new Map<string, Set<Known>>();
  readonly #byOrigin = new Map<string, Set<Known>>();
  readonly #nextVariant = new Map<string, number>();
  readonly #fresh = new Set<Known>();
  /** Set when it holds only the inputs that have been recalled. */
  #ledger: Ledger | undefined;

  /** A ledger of more than `mostRanges` is not read whole. Its inputs must then be recalled by name. */
  static async read(ledger: Ledger, mostRanges?: number): Promise<History> {
    const history = new History();
    const entries = await ledger.entries(PREFIX, mostRanges);
    if (entries.length === mostRanges) history.#ledger = ledger;
    else for (const entry of entries) history.add(entry, false);
    return history;
  }

  async recall(inputs: string[]): Promise<void> {
    const entries = await this.#ledger?.entriesOf(inputs.filter((input) => !this.inputs.has(input)));
    for (const entry of entries ?? []) this.add(entry, false);
  }

  /** Recalls a family's numbered inputs, and the snapshot that has `digest`. */
  async recallFamily(family: string, digest?: string): Promise<void> {
    for (let from = 0, to = VARIANTS_ASKED; this.#ledger; [from, to] = [to, 4 * to]) {
      const numbered = Array.from({ length: to - from }, (_, i) => family + (from + i));
      await this.recall(digest ? [...numbered, snapshotName(family, digest)] : numbered);
      if (!this.inputs.has(family + (to - 1))) return;
    }
  }

  /** A range that starts where the input's last one does has lengthened it. */
  add(range: Range, fresh: boolean): void {
    const { input } = range;
    const family = familyIn(input);
    const known = this.inputs.get(input) ?? { input, ranges: [] };
    if (fresh && known.ranges.length === 0) this.#fresh.add(known);
    if (known.ranges.at(-1)?.start === range.start) known.ranges.pop();
    known.ranges.push(range);
    this.inputs.set(input, known);
    this.framings.add(framingOf(range));
    file(this.#byFamily, family, known);
    file(this.#byOrigin, range.origin, known);
    const variant = Number(input.slice(family.length));
    if (variant >= (this.#nextVariant.get(family) ?? 0)) this.#nextVariant.set(family, variant + 1);
  }

  forget(known: Known): void {
    this.inputs.delete(known.input);
    this.#byFamily.get(familyIn(known.input))?.delete(known);
    for (const { origin } of known.ranges) this.#byOrigin.get(origin)?.delete(known);
  }

  /** Whether it has been loaded from its start since the last `age`. */
  isFresh(known: Known): boolean {
    return this.#fresh.has(known);
  }

  age(): void {
    this.#fresh.clear();
  }

  family(family: string): Known[] {
    return [...(this.#byFamily.get(family) ?? [])];
  }

  from(origin: string): Known[] {
    return [...(this.#byOrigin.get(origin) ?? [])];
  }

  /** The name of a family's next input. Two processes that race for it pick the same one, and so collide. */
  nextInput(family: string, digest?: string): string {
    const variant = this.#nextVariant.get(family) ?? 0;
    const name = digest && variant > 0 && snapshotName(family, digest);
    return name && !this.inputs.has(name) ? name : family + variant;
  }
}
