import type protobuf from "protobufjs";
import type { Field } from "../table/types.ts";
import { findMessage, fullNameOf, loadDefinitions } from "./definitions.ts";
import { layOut } from "./layout.ts";
import type { ProtobufOptions } from "./options.ts";
import { rowsPath } from "./paths.ts";
import { DELIMITED, KINDS, type DecodePlan, type MessagePlan } from "./plan.ts";
import { schemaOf } from "./schema.ts";

/** How a source's messages become rows. */
export interface ProtobufReading {
  /** The message's full name. */
  message: string;
  rows?: string;
  fields: Field[];
  plan: DecodePlan;
  /** The name of a field whose tag is the newline byte, which rules out `newline` framing. */
  newlineClash?: string;
}

export async function openProtobuf(
  { protobuf: settings, ...shape }: ProtobufOptions,
  hasHooks = false,
): Promise<ProtobufReading> {
  const definitions = await loadDefinitions(settings);
  const type = findMessage(definitions, settings.message);
  const schema = schemaOf(definitions, type);
  const rows = settings.rows === undefined ? [] : rowsPath(schema, settings.rows);
  const { fields, columns } = layOut(schema, rows, shape, hasHooks);
  const keepUnknown = !shape.only_listed;

  fields.push({ name: "_dlt_load_id", type: "int64", from: "$load_id", sourceType: "$load_id" });
  if (keepUnknown) fields.push({ name: "_dlt_unknown", type: "bytes", from: columns.length, sourceType: "bytes" });
  return {
    message: fullNameOf(type),
    rows: settings.rows,
    fields,
    plan: { ...schema, rows, columns, keepUnknown },
    newlineClash: newlineClashOf(type, schema.messages[0]),
  };
}

function newlineClashOf(type: protobuf.Type, message: MessagePlan): string | undefined {
  const field = message.fields.find(({ number }) => number === 1);
  if (!field || field.kind === "group") return undefined;
  const isPacked = field.shape === "list" && type.fieldsById[1].packed;
  return isPacked || KINDS[field.kind].wire === DELIMITED ? field.name : undefined;
}
