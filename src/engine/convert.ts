import { setImmediate as breathe } from "node:timers/promises";
import type { Chunk } from "../destinations/destination.ts";
import { createEncoder, type EncoderName } from "../destinations/encoders.ts";
import type { Reject } from "../ledger/entry.ts";
import type { DecoderRecipe } from "../sources/decoders.ts";
import type { Batch } from "../table/batch.ts";
import type { Mapping } from "../table/plan.ts";
import { formerRows, withoutRows } from "../table/select.ts";
import { createShaper, type Payload, type Shaper } from "./shape.ts";

/** All that it takes to turn records into a destination's rows, as plain data. */
export interface Recipe {
  decoder: DecoderRecipe;
  mappings: Mapping[];
  encoder: EncoderName;
}

export interface Converted {
  /** One for each batch that has a row left. `dropped` lists the batch's rows that are not in it. */
  chunks: { chunk: Chunk; batch: number; dropped: number[] }[];
  rejects: Reject[];
  warnings: string[];
}

/** A row that the database would not take. */
export interface Refusal {
  chunk: number;
  row: number;
  reason: string;
}

export interface Converter {
  shape: Shaper;
  convert(payload: Payload): Promise<Converted>;
  /** Finds the records behind refused rows by decoding again, so that a load with none keeps no batch in memory. */
  explain(payload: Payload, converted: Converted, refusals: Refusal[]): Reject[];
}

export async function createConverter(recipe: Recipe): Promise<Converter> {
  const shape = await createShaper(recipe.decoder, recipe.mappings);
  const columns = recipe.mappings.map((mapping) => mapping.column);
  const encoder = await createEncoder(recipe.encoder, columns);

  async function convert(payload: Payload): Promise<Converted> {
    const converted: Converted = { chunks: [], rejects: [], warnings: [] };
    let index = 0;
    for (const batch of shape(payload)) {
      // Sockets and the screen are served between batches.
      if (index > 0) await breathe();
      encoder.check(batch, batch.faults);
      const unwanted = unwantedRows(payload, batch);
      const dropped = [...new Set([...batch.faults.keys(), ...unwanted])].sort((a, b) => a - b);
      for (const row of dropped) {
        if (!unwanted.has(row)) converted.rejects.push(rejectOf(payload, batch, row, batch.faults.get(row)!));
      }
      if (dropped.length < batch.length) {
        converted.chunks.push({ chunk: encoder.encode(withoutRows(batch, dropped)), batch: index, dropped });
      }
      converted.warnings.push(...batch.warnings);
      index++;
    }
    return converted;
  }

  function explain(payload: Payload, { chunks }: Converted, refusals: Refusal[]): Reject[] {
    if (refusals.length === 0) return [];
    const byBatch = Map.groupBy(
      refusals.toSorted((a, b) => a.row - b.row),
      (refusal) => chunks[refusal.chunk].batch,
    );
    const rejects: Reject[] = [];
    let index = 0;
    for (const batch of shape(payload)) {
      const refused = byBatch.get(index++);
      if (!refused) continue;
      const rows = refused.map(({ row }) => row);
      formerRows(rows, chunks[refused[0].chunk].dropped).forEach((row, at) => {
        rejects.push(rejectOf(payload, batch, row, refused[at].reason));
      });
    }
    return rejects;
  }

  return { shape, convert, explain };
}

function rejectOf({ records }: Payload, batch: Batch, row: number, reason: string): Reject {
  const record = batch.records[row];
  const { raw, element } = batch.sourceOf(row);
  // A copy, as a view would drag the whole input along when it is sent between threads.
  const own = new Uint8Array(raw);
  return { position: records.positions[record], raw: own, element, reason, replayable: !records.damaged.has(record) };
}

/** Rows of a replayed record that were loaded the first time. */
function unwantedRows({ elements }: Payload, batch: Batch): Set<number> {
  const unwanted = new Set<number>();
  for (let row = 0; elements && row < batch.length; row++) {
    const wanted = elements[batch.records[row]];
    if (wanted !== null && (batch.sourceOf(row).element ?? wanted) !== wanted) unwanted.add(row);
  }
  return unwanted;
}
