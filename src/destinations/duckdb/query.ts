import { DltError, usageError } from "../../errors.ts";
import type { QueryResult, RunSql } from "../destination.ts";
import type { Connection } from "./connection.ts";
import { api, type DuckDBResult, type DuckDBType } from "./driver.ts";
import { quoteText } from "./names.ts";
import { traitsOf } from "./types.ts";

type Kind = QueryResult["columns"][number]["kind"];

const EXPLAIN = /^\s*explain\s+(analy[sz]e\s+)?/i;

/** Other table functions read files, run more SQL or change settings, all from within a SELECT. */
const HARMLESS_FUNCTION =
  /^((duckdb|pragma|pg|icu)_\w+|range|generate_series|unnest|repeat|json_each|json_tree|histogram(_values)?)$/i;

const HINT = "Give one SELECT, DESCRIBE, SHOW, SUMMARIZE or EXPLAIN statement about the tables in the file.";

/** Takes over the connection, and ends it with the last page. */
export async function runQuery(connection: Connection, sql: string): Promise<QueryResult> {
  try {
    await connection.run("BEGIN READ ONLY");
    await requireReadOnly(connection.run, sql.replace(EXPLAIN, ""));
    const columns = await connection.call(async (native) => {
      const statement = await native.prepare(sql);
      return Array.from({ length: statement.columnCount }, (_, index) => ({
        name: statement.columnName(index),
        ...asText(statement.columnType(index), `#${index + 1}`),
      }));
    });
    const select = `SELECT ${columns.map(({ text }) => text).join(", ")} FROM query(${quoteText(sql)})`;
    const result = await connection.call((native) => native.stream(EXPLAIN.test(sql) ? sql : select));
    return { columns: columns.map(({ name, kind }) => ({ name, kind })), pages: pagesOf(connection, result) };
  } catch (error) {
    await connection.end();
    throw blameQuery(error);
  }
}

/** Only a SELECT can be serialised, and doing so runs no part of it. */
async function requireReadOnly(run: RunSql, sql: string): Promise<void> {
  const [{ tree }] = await run("SELECT json_serialize_sql($1::VARCHAR) AS tree", [sql]);
  const { error, error_type, error_message, statements } = JSON.parse(tree as string, (_, node) => {
    const name = node?.type === "TABLE_FUNCTION" ? node.function.function_name : undefined;
    if (name !== undefined && !HARMLESS_FUNCTION.test(name)) throw refusal(`A query may not call ${name}().`);
    if (/^(INSERT|UPDATE|DELETE|MERGE|COPY)\w*_NODE$/.test(node?.type)) throw refusal("A query may only read.");
    return node;
  });
  if (error_type === "parser") throw usageError("bad_query", error_message, HINT);
  if (error) throw refusal("A query may only read.");
  if (statements.length !== 1) throw refusal(`A query is one statement, and this has ${statements.length}.`);
}

const refusal = (message: string): DltError => usageError("bad_query", message, HINT);

function blameQuery(error: unknown): unknown {
  const isMistake =
    error instanceof DltError &&
    error.code === "database_error" &&
    !/(IO|FATAL|INTERNAL|Memory) Error/.test(error.message);
  return isMistake ? refusal(error.message) : error;
}

async function* pagesOf(connection: Connection, result: DuckDBResult): QueryResult["pages"] {
  try {
    for (;;) {
      const chunk = await connection.call(() => result.fetchChunk());
      if (!chunk?.rowCount) return;
      yield chunk.getRows() as (string | null)[][];
    }
  } catch (error) {
    throw blameQuery(error);
  } finally {
    await connection.end();
  }
}

/** DuckDB writes the text, since it alone knows every type exactly. */
function asText(type: DuckDBType, value: string): { kind: Kind; text: string } {
  const text = `${value}::VARCHAR`;
  if (type.typeId === api.DuckDBTypeId.BIGNUM) return { kind: "number", text };
  switch (traitsOf(type.alias === "JSON" ? "JSON" : type.toString()).type) {
    case "bool":
      return { kind: "bool", text };
    case "float32":
    case "float64":
      return {
        kind: "number",
        text: `CASE WHEN isnan(${value}) THEN 'NaN' ELSE replace(regexp_replace(${text}, '\\.0$', ''), 'inf', 'Infinity') END`,
      };
    case "decimal":
      return { kind: "number", text: type.toString() === "DECIMAL(38,18)" ? `rtrim(rtrim(${text}, '0'), '.')` : text };
    case "int32":
    case "int64":
    case "uint64":
      return { kind: "number", text };
    case "json":
      return { kind: "json", text: `to_json(${value})::VARCHAR` };
    case "bytes":
      return { kind: "text", text: `'\\x' || lower(hex(${value}))` };
    case "timestamp":
      return { kind: "time", text: `regexp_replace(${text}, ' ([\\d:.]+)(\\+00)?$', 'T\\1Z')` };
    case "date":
    case "time":
      return { kind: "time", text };
    default:
      return { kind: "text", text };
  }
}
