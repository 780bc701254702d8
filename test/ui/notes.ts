import { writeFileSync } from "node:fs";
import { join } from "node:path";
import protobuf from "protobufjs";
import { scratch } from "../support/scratch.ts";

const DEFINITION = 'syntax = "proto3"; message Note { int32 id = 1; string text = 2; }';
const Note = protobuf.parse(DEFINITION).root.lookupType("Note");

export const PROTO = ["--proto", "note.proto", "--framing", "varint"];

/** One framed message for each text, with ids from 1. */
export const notes = (texts) =>
  Buffer.concat(texts.map((text, index) => Note.encodeDelimited({ id: index + 1, text }).finish()));

/** A folder with note.proto, notes.pb, and a config whose connection `c` loads them into notes.duckdb. */
export function notesFolder(texts = ["a", "b", "c"], { settings = {}, source = {} } = {}) {
  const cwd = scratch();
  const config = {
    ...settings,
    sources: [
      { name: "s", type: "file", path: "notes.pb", protobuf: { proto: "note.proto", framing: "varint" }, ...source },
    ],
    destinations: [{ name: "d", type: "duckdb", path: "notes.duckdb", table_name: "notes" }],
    connections: [{ name: "c", source: "s", destination: "d" }],
  };
  writeFileSync(join(cwd, "note.proto"), DEFINITION);
  writeFileSync(join(cwd, "notes.pb"), notes(texts));
  writeFileSync(join(cwd, "dlt.yml"), JSON.stringify(config));
  return cwd;
}
