import { hash } from "node:crypto";
import type { Ledger, Range } from "../../ledger/entry.ts";
import { FRAMINGS, type Framing } from "../../protobuf/options.ts";

const PREFIX = "bytes:";

/** An input that the ledger has, or will have once this pass's units are committed. */
export interface Known {
  input: string;
  /** In order. */
  ranges: Range[];
  /** This pass loaded it from its start. */
  fresh: boolean;
}

/** What all inputs that start with the same record have in their names. */
export const familyOf = (firstRecord: Buffer): string => `${PREFIX}${hash("sha256", firstRecord).slice(0, 32)}:`;

export const layoutOf = (recordKind: string, framing: Framing): string => `message ${recordKind}, framing ${framing}`;

export const framingOf = (range: Range): Framing => FRAMINGS.find((name) => range.layout.endsWith(` ${name}`))!;

export const endOf = (known: Known): number => known.ranges.at(-1)!.end;

export const hasGap = ({ ranges }: Known): boolean =>
  ranges.some(({ start }, i) => start !== (ranges[i - 1]?.end ?? 0));

const familyIn = (input: string) => input.slice(0, input.lastIndexOf(":") + 1);

function file(index: Map<string, Set<Known>>, key: string, known: Known): void {
  index.set(key, (index.get(key) ?? new Set<Known>()).add(known));
}

/** What a table has from files, URLs and commands, kept up to date as a pass goes on. */
export class History {
  readonly inputs = new Map<string, Known>();
  readonly framings = new Set<Framing>();
  readonly #byFamily = new Map<string, Set<Known>>();
  readonly #byOrigin = new Map<string, Set<Known>>();

  static async read(ledger: Ledger): Promise<History> {
    const history = new History();
    for (const entry of await ledger.entries(PREFIX)) history.add(entry, false);
    return history;
  }

  add(range: Range, fresh: boolean): void {
    const { input } = range;
    const known = this.inputs.get(input) ?? { input, ranges: [], fresh };
    known.ranges.push(range);
    this.inputs.set(input, known);
    this.framings.add(framingOf(range));
    file(this.#byFamily, familyIn(input), known);
    file(this.#byOrigin, range.origin, known);
  }

  forget(known: Known): void {
    this.inputs.delete(known.input);
    this.#byFamily.get(familyIn(known.input))?.delete(known);
    for (const { origin } of known.ranges) this.#byOrigin.get(origin)?.delete(known);
  }

  family(family: string): Known[] {
    return [...(this.#byFamily.get(family) ?? [])];
  }

  from(origin: string): Known[] {
    return [...(this.#byOrigin.get(origin) ?? [])];
  }

  /** The name of a family's next input. Two processes that race for it pick the same one, and so collide. */
  nextInput(family: string): string {
    let variant = this.#byFamily.get(family)?.size ?? 0;
    while (this.inputs.has(family + variant)) variant++;
    return family + variant;
  }
}
