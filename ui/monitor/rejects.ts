import { styleText } from "node:util";
import { reportOf, type Watched } from "../../src/index.ts";
import { printable } from "../output/printable.ts";
import { count, counted } from "../output/units.ts";
import { nearby } from "./nearby.ts";
import { aside, type Entry } from "./records.ts";

const MOST_REJECTS = 100;
const PLACES_SHOWN = 3;
/** While a load adds rejects, they are read no more often than this. */
const REREAD_MS = 2000;

/** The rejects of one connection at a time. They are read when they are looked at, and again when their count changes. */
export class RejectReader {
  /** `rejected` is the count that they were read at, and is missing when they could not be. */
  #shown?: { watched: Watched; rejected?: number | null; dueAt: number; entries: Entry[] };
  #isReading = false;

  entries(watched: Watched): Entry[] {
    if (watched.state.rejected === 0) return [aside("No rejects.")];
    const shown = this.#shown?.watched === watched ? this.#shown : undefined;
    const isStale = !shown || (shown.rejected !== watched.state.rejected && performance.now() > shown.dueAt);
    if (isStale && !this.#isReading) void this.#read(watched);
    return shown?.entries ?? [aside("Reading…")];
  }

  async #read(watched: Watched): Promise<void> {
    const { rejected } = watched.state;
    this.#isReading = true;
    const outcome = await entriesOf(watched).then(
      (entries) => ({ entries, rejected }),
      (error) => ({ entries: [aside(printable(`They cannot be read. ${reportOf(error).message}`))] }),
    );
    this.#shown = { watched, ...outcome, dueAt: performance.now() + REREAD_MS };
    this.#isReading = false;
  }
}

/** One for each reason, the commonest first. */
async function entriesOf({ reach, state: { name } }: Watched): Promise<Entry[]> {
  const { total, rejects } = await reach.listRejects(name, { limit: MOST_REJECTS });
  if (total === 0) return [aside("No rejects.")];
  const reasons = [...Map.groupBy(rejects, ({ reason }) => reason)].toSorted(([, a], [, b]) => b.length - a.length);
  const entries = reasons.map(([reason, own]): Entry => {
    const places = own.slice(0, PLACES_SHOWN).map(({ origin, position }) => `${nearby(origin)} at ${position}`);
    const where = printable(places.join(", ")) + (own.length > PLACES_SHOWN ? ", …" : "");
    return [styleText("yellow", `${own.length}× `), `${printable(reason)} ${styleText("dim", `(${where})`)}`];
  });
  const part = rejects.length < total ? `The first ${count(rejects.length)} of ${counted(total, "reject")}. ` : "";
  const advice = `Once the cause is mended, \`dlt rejects replay -c ${name}\` loads them.`;
  return [...entries, aside(printable(part + advice))];
}
