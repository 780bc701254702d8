// The peer: what one would write with protobufjs and COPY. It has no ledger and checks no CRC.
// It takes one argument, a JSON object, and loads into a table `t` that exists.
import { readFileSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import postgres from "postgres";
import protobuf from "protobufjs";

const { path, url, definition, message, framing, rows, dedup, dates } = JSON.parse(process.argv[2]);
const outer = protobuf.parse(definition, { keepCase: true }).root.resolveAll().lookupType(message);
const type = rows ? outer.fields[rows].resolvedType : outer;
const bytes = readFileSync(path);

function* withLengths(header, trailer, lengthAt) {
  for (let at = 0; at < bytes.length;) {
    const end = at + header + lengthAt(at);
    yield type.decode(bytes.subarray(at + header, end));
    at = end + trailer;
  }
}

function* lines() {
  for (let at = 0, end; (end = bytes.indexOf(0x0a, at)) >= 0; at = end + 1) {
    yield type.decode(Buffer.from(bytes.toString("latin1", at, end), "base64"));
  }
}

function* read(next) {
  for (const reader = protobuf.Reader.create(bytes); reader.pos < reader.len;) yield next(reader);
}

function untilNewline(reader) {
  const start = reader.pos;
  while (bytes[reader.pos] !== 0x0a) reader.skipType(reader.uint32() & 7);
  return type.decode(bytes.subarray(start, reader.pos++));
}

const MESSAGES = {
  varint: () => read((reader) => type.decodeDelimited(reader)),
  newline: () => read(untilNewline),
  single: () => outer.decode(bytes)[rows],
  fixed32: () => withLengths(4, 0, (at) => bytes.readUInt32BE(at)),
  grpc: () => withLengths(5, 0, (at) => bytes.readUInt32BE(at + 1)),
  tfrecord: () => withLengths(12, 4, (at) => bytes.readUInt32LE(at)),
  "base64-lines": lines,
};

const ESCAPES = { "\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r" };
const escaped = (text) => text.replace(/[\\\t\n\r]/g, (character) => ESCAPES[character]);

function cellsOf(row) {
  const object = type.toObject(row, { longs: String, enums: String, defaults: true });
  return type.fieldsArray.map(({ name }) =>
    escaped(typeof object[name] === "object" ? JSON.stringify(object[name]) : String(object[name])),
  );
}

const rejects = [];

function* text() {
  let pending = "";
  for (const row of MESSAGES[framing]()) {
    if (dates?.some((name) => Number.isNaN(Date.parse(row[name])))) rejects.push(type.encode(row).finish());
    else pending += `${cellsOf(row).join("\t")}\n`;
    if (pending.length < 1 << 18) continue;
    yield pending;
    pending = "";
  }
  yield pending;
}

const sql = postgres(url, { onnotice: false });
await sql.begin(async (transaction) => {
  const names = type.fieldsArray.map((field) => field.name).join();
  if (dedup) await transaction.unsafe(`create unique index on t (${dedup}); create temp table staged (like t)`);
  await pipeline(text(), await transaction.unsafe(`copy ${dedup ? "staged" : "t"} (${names}) from stdin`).writable());
  if (dedup) await transaction.unsafe("insert into t select * from staged on conflict do nothing");
  if (rejects.length === 0) return;
  const raws = rejects.map((raw) => `\\\\x${Buffer.from(raw).toString("hex")}\n`).join("");
  await transaction.unsafe("create table rejects (raw bytea)");
  await pipeline([raws], await transaction.unsafe("copy rejects from stdin").writable());
});
await sql.end();
