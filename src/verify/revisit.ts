import { signatureOf } from "../engine/claim.ts";
import type { Target } from "../engine/target.ts";
import type { LedgerEntry } from "../ledger/entry.ts";
import type { Pass, Unit } from "../sources/source.ts";

/** A unit that the source has given again, exactly as the ledger has it. */
export interface Revisit extends Unit {
  entry: LedgerEntry;
}

/** Reads `entries` again. Those whose content is gone or has changed do not come. */
export async function* revisit(target: Target, pass: Pass, entries: LedgerEntry[]): AsyncGenerator<Revisit> {
  const wanted = new Map(entries.map((entry) => [signatureOf(entry), entry]));
  for await (const unit of target.source.units({ ...pass, force: true, only: entries })) {
    const entry = wanted.get(signatureOf(unit.range));
    if (entry) yield { ...unit, entry, replaces: { range: entry, exact: true } };
    else pass.emit({ type: "skip", progress: unit.progress });
  }
}
