import type { QueryResult } from "../destination.ts";

type Kind = QueryResult["columns"][number]["kind"];

/** How to show a type, and how to get there from the server's text. */
export interface Format {
  kind: Kind;
  convert(text: string): string;
}

const KINDS: Record<string, Kind> = {
  int2: "number",
  int4: "number",
  int8: "number",
  oid: "number",
  float4: "number",
  float8: "number",
  numeric: "number",
  bool: "bool",
  json: "json",
  jsonb: "json",
  date: "time",
  time: "time",
  timestamp: "time",
  timestamptz: "time",
};

/** ISO 8601 has a year 0, so 1 BC is 0000 and 2 BC is -000001. */
function isoYear(digits: string, era: string | undefined): string {
  const year = era ? 1 - Number(digits) : Number(digits);
  if (year >= 0 && year <= 9999) return String(year).padStart(4, "0");
  return (year < 0 ? "-" : "+") + String(Math.abs(year)).padStart(6, "0");
}

function isoTime(text: string): string {
  const [, year, day, time, era] = /^(\d+)(-\d\d-\d\d)(?: ([\d:.]+)(?:\+00)?)?( BC)?$/.exec(text) ?? [];
  return year ? isoYear(year, era) + day + (time ? `T${time}Z` : "") : text;
}

export function scalarFormat(typeName: string): Format {
  const kind = Object.hasOwn(KINDS, typeName) ? KINDS[typeName] : "text";
  if (kind === "bool") return { kind, convert: (text) => String(text === "t") };
  return { kind, convert: kind === "time" ? isoTime : (text) => text };
}

const BOUNDS = /^[^{]*=/;
const ARRAY_TOKEN = /[{}]|"([^"\\]*(?:\\.[^"\\]*)*)"|[^{},]+/gs;

export function arrayFormat({ kind, convert }: Format): Format {
  const tokenAsJson = (token: string, quoted: string | undefined) => {
    if (token === "{" || token === "}") return token === "{" ? "[" : "]";
    if (token === "NULL") return "null";
    const text = convert(quoted?.replace(/\\(.)/gs, "$1") ?? token);
    // NaN and Infinity are not JSON numbers.
    const bare = kind === "bool" || kind === "json" || (kind === "number" && /\d/.test(text));
    return bare ? text : JSON.stringify(text);
  };
  return { kind: "json", convert: (text) => text.replace(BOUNDS, "").replace(ARRAY_TOKEN, tokenAsJson) };
}
