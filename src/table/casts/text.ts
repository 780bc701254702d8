import { isUtf8 } from "node:buffer";
import { textAt } from "../render.ts";
import type { SpanVector, Vector } from "../vector.ts";
import { chain, checkEach, OR_KEEP_TEXT, retype, trim, writeEach } from "./step.ts";

const NOT_UTF8 = "is not valid UTF-8. Load the field into a bytes column.";
const NOT_JSON = `is not valid JSON. ${OR_KEEP_TEXT}`;

export const valueToText = writeEach("text", (vector, row, out) => void out.text(textAt(vector, row) ?? ""));

/** Booleans and finite numbers stand bare, and the rest become strings. */
export const valueToJson = writeEach("json", (vector: Vector, row, out) => {
  const text = textAt(vector, row) ?? "";
  const isFloat = vector.type === "float32" || vector.type === "float64";
  const bare = vector.type === "bool" || vector.type === "decimal" || (isFloat && Number.isFinite(vector.values[row]));
  return void out.text(bare ? text : JSON.stringify(text));
});

export const bytesToText = chain(
  checkEach(({ bytes, starts, ends }: SpanVector, row) => {
    let at = starts[row];
    while (at < ends[row] && bytes[at] < 0x80) at++;
    return at === ends[row] || isUtf8(bytes.subarray(at, ends[row])) ? undefined : NOT_UTF8;
  }),
  retype("text"),
);

export const textToJson = chain(
  trim,
  checkEach(({ bytes, starts, ends }: SpanVector, row) => {
    try {
      JSON.parse(bytes.toString("utf8", starts[row], ends[row]));
      return undefined;
    } catch {
      return NOT_JSON;
    }
  }),
  retype("json"),
);
