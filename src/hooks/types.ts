// The types for people who write hooks. This file imports nothing, so a copy of it works in any project.

/** A plain object, keyed by column name. */
export type HookRow = Record<string, unknown>;

export interface HookContext {
  /** When the rows were received, which is also their `ingest_time`. A replayed reject keeps its first time. */
  receivedAt: Date;
  /** The file, URL, topic or pool that they came from. */
  origin: string;
}

/** Gets a batch of rows on their way into `table`, and returns the rows to store. */
export type Hook<Row = HookRow> = (table: string, rows: Row[], context: HookContext) => object[] | Promise<object[]>;

export interface HookApi {
  /** `tables` may hold "*", for every table. */
  addHook: <Row = HookRow>(event: "data.receive.pre", tables: string | string[], hook: Hook<Row>) => void;
}

/** The default export of a hook file. */
export type HookModule = (api: HookApi) => unknown;
