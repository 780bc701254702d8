import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { replayRejects, verify } from "../../src/index.ts";
import { NOTE, notes } from "../support/frames.ts";
import { database } from "../support/tables.ts";

/** A hook file whose second line is the hook's body. */
export const hookText = (body, tables = ["t"]) =>
  `export default ({ addHook }) => addHook("data.receive.pre", ${JSON.stringify(tables)}, async (table, rows, context) =>\n${body});\n`;

/** A database, with ways to put files and hooks beside it. */
export async function workshop(kind) {
  const db = await database(kind);
  let files = 0;
  function write(name, content) {
    const path = join(db.directory, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
    return path;
  }
  const file = (bytes, definition, more) => ({
    type: "file",
    path: write("input.bin", bytes),
    protobuf: { definition, framing: "varint" },
    columns: {},
    ...more,
  });
  const hooks = (...bodies) => ({ hooks: bodies.map((body) => write(`hook${++files}.mjs`, hookText(body))) });
  return {
    ...db,
    write,
    file,
    hooks,
    notes: (last, more) => file(notes(1, last), NOTE, more),
    replay: (source, settings) => replayRejects(db.connection(source, settings)),
    async verify(source, settings) {
      const events = [];
      const result = await verify(db.connection(source, settings), {
        deep: true,
        listener: (event) => events.push(event),
      });
      return { ...result, events };
    },
  };
}

export const noticesOf = ({ events }) => events.filter(({ type }) => type === "notice").map(({ message }) => message);
