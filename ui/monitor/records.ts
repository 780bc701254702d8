import { styleText } from "node:util";
import { type EngineEvent, reportOf, type Watched } from "../../src/index.ts";
import { printable } from "../output/printable.ts";
import { syncNoteOf } from "../output/sync-log.ts";
import { count, counted } from "../output/units.ts";
import { marked } from "../output/wording.ts";

const MOST_REJECTS = 50;
/** While a load adds rejects, they are read no more often than this. */
const REREAD_MS = 3000;

/** A line, and what goes before it. Where it is wrapped, the rest stays clear of that. */
export type Record = [lead: string, text: string];

export const aside = (text: string): Record => ["", styleText("dim", text)];

/** The newest first. */
export function logRecords(log: EngineEvent[]): Record[] {
  const records = log.toReversed().flatMap((event): Record[] => {
    const note = syncNoteOf(event);
    const time = new Date(event.time).toTimeString().slice(0, 8);
    return note ? [[`${styleText("dim", time)} ${marked({ ...note, text: "" })}`, note.text]] : [];
  });
  return records.length > 0 ? records : [aside("Nothing has been logged.")];
}

/** The rejects of one connection at a time. They are read when they are looked at, and again when their count changes. */
export class RejectReader {
  #shown?: { watched: Watched; rejected: number | null; dueAt: number; records: Record[] };
  #isReading = false;

  records(watched: Watched): Record[] {
    const shown = this.#shown?.watched === watched ? this.#shown : undefined;
    const isStale = !shown || (shown.rejected !== watched.state.rejected && performance.now() > shown.dueAt);
    if (isStale && !this.#isReading) void this.#read(watched);
    return shown?.records ?? [aside("Reading…")];
  }

  async #read(watched: Watched): Promise<void> {
    this.#isReading = true;
    const outcome = await recordsOf(watched).then(
      (records) => ({ records, rejected: watched.state.rejected }),
      // No count is this, so it is tried again.
      (error) => ({ records: [aside(printable(`They cannot be read. ${reportOf(error).message}`))], rejected: NaN }),
    );
    this.#shown = { watched, ...outcome, dueAt: performance.now() + REREAD_MS };
    this.#isReading = false;
  }
}

async function recordsOf({ reach, state: { name, rejected } }: Watched): Promise<Record[]> {
  const { total, rejects } =
    rejected === 0 ? { total: 0, rejects: [] } : await reach.listRejects(name, { limit: MOST_REJECTS });
  if (total === 0) return [aside("No rejects.")];
  const part = rejects.length < total ? `The first ${count(rejects.length)} of ${counted(total, "reject")}. ` : "";
  return [
    ...rejects.map(({ origin, position, reason }): Record => [
      `${styleText("yellow", "!")} `,
      `${printable(reason)} ${styleText("dim", printable(`${origin} at ${position}`))}`,
    ]),
    aside(printable(`${part}Once the cause is mended, \`dlt rejects replay -c ${name}\` loads them.`)),
  ];
}
