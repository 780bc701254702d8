/**
 * A table function that lets SQL read encoded chunks where they lie. DuckDB's appender would do its storing and
 * compressing on the event loop; this way the event loop only copies a slice of vectors at a time.
 */
import type { TableColumn } from "../../table/types.ts";
import type { Chunk } from "../destination.ts";
import { api, bindings, type DuckDBConnection, type DuckDBType, type NativeVector } from "./driver.ts";
import * as layout from "./layout.ts";
import { carrierOf } from "./types.ts";

/** The column that numbers the rows from 0, across chunks. The others are named by `feedColumn`. */
export const ROW = "_dlt_row";
export const feedColumn = (index: number): string => `_dlt_${index}`;

interface Feed {
  columns: TableColumn[];
  chunks: Chunk[];
}

interface Scan {
  /** The columns that the statement reads, where the row number comes after the last. */
  wanted: number[];
  slices: Iterator<Slice, undefined>;
}

interface Slice {
  buffer: ArrayBuffer;
  entries: Uint32Array;
  firstRow: number;
  rows: number;
}

const CARRIERS: Record<string, DuckDBType> = {
  BOOLEAN: api.BOOLEAN,
  INTEGER: api.INTEGER,
  BIGINT: api.BIGINT,
  UBIGINT: api.UBIGINT,
  FLOAT: api.FLOAT,
  DOUBLE: api.DOUBLE,
  VARCHAR: api.VARCHAR,
  BLOB: api.BLOB,
  JSON: new api.DuckDBVarCharType("JSON"),
  DATE: api.DATE,
  TIME: api.TIME,
  TIMESTAMP: api.TIMESTAMP,
  "TIMESTAMP WITH TIME ZONE": api.TIMESTAMPTZ,
  INTERVAL: api.INTERVAL,
};

const feeds = new Map<number, Feed>();
let lastId = 0;
const scratch = new Uint32Array(layout.SLICE_ROWS * layout.STRING_WORDS);

export const rowCount = (chunks: Chunk[]): number => chunks.reduce((sum, chunk) => sum + chunk.rows, 0);

/** Gives `work` the SQL of a table of these rows, which it may read any number of times. */
export async function withFeed<T>(feed: Feed, work: (table: string) => Promise<T>): Promise<T> {
  const id = ++lastId;
  feeds.set(id, feed);
  try {
    return await work(`_dlt_feed(${id})`);
  } finally {
    feeds.delete(id);
  }
}

export function registerFeed(connection: DuckDBConnection): void {
  // DuckDB's copy of what it is given lasts until a garbage collection, so it gets an id and never the chunks.
  const feedOf = (data: object | undefined) => feeds.get((data as { id: number }).id)!;
  const tableFunction = api.DuckDBTableFunction.create({
    name: "_dlt_feed",
    parameterTypes: [api.INTEGER],
    supportsProjectionPushdown: true,
    bindFunction(info) {
      const data = { id: info.getParameter(0) };
      const { columns, chunks } = feedOf(data);
      columns.forEach((column, index) => info.addResultColumn(feedColumn(index), CARRIERS[carrierOf(column)]));
      info.addResultColumn(ROW, api.INTEGER);
      info.setCardinality(rowCount(chunks), true);
      info.setBindData(data);
    },
    initFunction(info) {
      info.setInitData({ wanted: info.getColumnIndexes(), slices: slicesOf(feedOf(info.bindData)) } satisfies Scan);
    },
    mainFunction(info, output) {
      const { wanted, slices } = info.initData as Scan;
      const slice = slices.next().value;
      output.rowCount = slice?.rows ?? 0;
      if (slice) wanted.forEach((column, at) => fill(bindings.data_chunk_get_vector(output.chunk, at), slice, column));
    },
  });
  connection.registerTableFunction(tableFunction);
  tableFunction.destroySync();
}

function* slicesOf({ columns, chunks }: Feed): Generator<Slice, undefined> {
  const words = columns.length * layout.ENTRY_WORDS;
  let firstRow = 0;
  for (const chunk of chunks) {
    const directory = layout.directoryOf(chunk, columns.length);
    for (let from = 0, at = 0; from < chunk.rows; from += layout.SLICE_ROWS, at += words) {
      const rows = Math.min(layout.SLICE_ROWS, chunk.rows - from);
      yield { buffer: chunk.buffers[0], entries: directory.subarray(at, at + words), firstRow, rows };
      firstRow += rows;
    }
  }
}

function fill(vector: NativeVector, { buffer, entries, firstRow, rows }: Slice, column: number): void {
  const entry = entries.subarray(column * layout.ENTRY_WORDS);
  if (entry.length === 0) {
    for (let row = 0; row < rows; row++) scratch[row] = firstRow + row;
    return bindings.copy_data_to_vector(vector, 0, scratch.buffer, 0, 4 * rows);
  }
  const values = entry[layout.VALUES];
  const size = entry[layout.VALUES_END] - values;
  const heap = new Uint8Array(buffer, entry[layout.HEAP], entry[layout.HEAP_END] - entry[layout.HEAP]);
  if (heap.length === 0) {
    bindings.copy_data_to_vector(vector, 0, buffer, values, size);
  } else {
    scratch.set(new Uint32Array(buffer, values, size / 4));
    pointInto(vector, heap, rows);
    bindings.copy_data_to_vector(vector, 0, scratch.buffer, 0, size);
  }
  if (entry[layout.VALIDITY] !== 0) {
    bindings.vector_ensure_validity_writable(vector);
    bindings.copy_data_to_vector_validity(vector, 0, buffer, entry[layout.VALIDITY], layout.validityBytes(rows));
  }
}

/** Stores the whole heap as one string of the vector, and turns the offsets in `scratch` into pointers within it. */
function pointInto(vector: NativeVector, heap: Uint8Array, rows: number): void {
  bindings.vector_assign_string_element_len(vector, 0, heap);
  const stored = bindings.vector_get_data(vector, 4 * layout.STRING_WORDS);
  const [length, , low, high] = new Uint32Array(stored.buffer, stored.byteOffset, layout.STRING_WORDS);
  // DuckDB stores nothing for text that is not UTF-8, and the pointer would then be a wild one.
  if (length !== heap.length) throw new Error("A text value is not valid UTF-8.");
  for (let at = 0; at < rows * layout.STRING_WORDS; at += layout.STRING_WORDS) {
    if (scratch[at] <= layout.INLINE_BYTES) continue;
    const address = low + scratch[at + 2];
    scratch[at + 2] = address;
    scratch[at + 3] = address > 0xffff_ffff ? high + 1 : high;
  }
}
