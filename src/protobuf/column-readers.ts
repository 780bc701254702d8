import type { JsonValue } from "./collections.ts";
import { compileMessage, type CompiledMessage, type Step } from "./compile.ts";
import type { MessageReader, ValueReader } from "./cursor.ts";
import { literal } from "./json-text.ts";
import { enumWriter, type JsonWriters } from "./json.ts";
import {
  isMessage,
  isRepeated,
  type ColumnPlan,
  type FieldPlan,
  type MessagePlan,
  type ScalarKind,
  type Schema,
} from "./plan.ts";
import { SCALARS, storeSpan, storeTime } from "./scalars.ts";
import { timeReader } from "./times.ts";

/** A column with the index of its vector, and with what is left of its path. */
interface Target extends ColumnPlan {
  index: number;
}

const leafOf = ({ path }: ColumnPlan) => path[path.length - 1];

/** Whether a column's text is in the cursor's `json`, and not a span of the input. */
export const isWritten = (column: ColumnPlan): boolean => column.type === "json" || leafOf(column).kind === "enum";

/** Whether a row that lacks the field is NULL. */
export const isNullable = (column: ColumnPlan): boolean =>
  column.path.length > 1 || leafOf(column).shape === "optional";

/** Compiles the reader that fills the cursor's row of each column from one message. */
export function compileColumns(
  schema: Schema,
  writers: JsonWriters,
  root: MessagePlan,
  columns: ColumnPlan[],
): CompiledMessage {
  function compile(message: MessagePlan, targets: Target[], nested: boolean): CompiledMessage {
    const byField = Map.groupBy(targets, ({ path }) => path[0].number);
    return compileMessage(message, (field) => {
      const own = byField.get(field.number);
      if (!own) return undefined;
      if (isMessage(field) && !isRepeated(field)) return { read: inTurn(messageReaders(field, own)) };
      return valueStep(field, own[0].index, nested);
    });
  }

  function valueStep(field: FieldPlan, column: number, nested: boolean): Step {
    if (isRepeated(field)) return writtenStep(field, column, writers.field(field));
    if (field.kind === "enum") return writtenStep(field, column, enumWriter(schema.enums[field.type], String));
    const read = SCALARS[field.kind as ScalarKind].store(column);
    // Vectors start out as zeros, but below another message they also start out NULL.
    if (!nested || field.shape === "optional") return { read };
    return { read, absent: ({ vectors, row }) => (vectors[column].nulls[row] = 0) };
  }

  /** One message can fill a JSON column, a time and its finer digits, and columns from the fields within it. */
  function messageReaders(field: FieldPlan, targets: Target[]): ValueReader[] {
    const message = schema.messages[field.type];
    const readers: ValueReader[] = [];
    const descend = (read: MessageReader) => readers.push((cursor, at, end, tag) => cursor.nested(read, tag, at, end));
    const indexOf = (matches: (target: Target) => boolean) =>
      targets.find((target) => target.path.length === 1 && matches(target))?.index ?? -1;

    const json = indexOf(({ type }) => type === "json");
    const time = indexOf(({ type, nanos }) => type !== "json" && !nanos);
    const finer = indexOf(({ nanos }) => nanos);
    const below = targets.filter(({ path }) => path.length > 1).map((each) => ({ ...each, path: each.path.slice(1) }));
    if (json >= 0) readers.push(writtenStep(field, json, writers.field(field)).read);
    if (time >= 0 || finer >= 0) {
      descend(timeReader(message, (cursor, seconds, nanos) => storeTime(cursor, time, finer, seconds, nanos)));
    }
    if (below.length > 0) descend(compile(message, below, true));
    return readers;
  }

  const targets = columns.map((column, index) => ({ ...column, index }));
  return compile(root, targets, false);
}

function writtenStep(field: FieldPlan, column: number, { write, zero }: JsonValue): Step {
  const read: ValueReader = (cursor, at, end, tag) => {
    const start = cursor.json.length;
    at = write(cursor, at, end, tag);
    storeSpan(cursor, column, start, cursor.json.length);
    return at;
  };
  if (field.shape === "optional") return { read };
  const text = literal(zero);
  return {
    read,
    absent(cursor) {
      cursor.json.put(text);
      storeSpan(cursor, column, cursor.json.length - text.length, cursor.json.length);
    },
  };
}

/** Gives the same value to each reader. */
const inTurn = (readers: ValueReader[]): ValueReader =>
  readers.reduce((first, second) => (cursor, at, end, tag) => {
    first(cursor, at, end, tag);
    return second(cursor, at, end, tag);
  });
