// What ingest_time and hooks add to a load of flat messages into Postgres.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { startPostgres } from "../support/postgres-server.ts";
import { configure, DLT, emptyDatabase, folder, race, report, timed } from "./measure.ts";
import { SHAPES, writeMessages } from "./messages.ts";

function hookThatReturns(name, rows) {
  const module = `export default ({ addHook }) => addHook("data.receive.pre", "*", (table, rows) => ${rows});`;
  writeFileSync(join(folder, name), module);
  return { hooks: [name] };
}

const CASES = [
  { name: "ingest_time", settings: { ingest_time: "arrived" }, most: 1.05 },
  { name: "a pass-through hook", settings: hookThatReturns("pass.mjs", "rows"), most: 3 },
  {
    name: "a hook that copies each row",
    settings: hookThatReturns("copy.mjs", "rows.map((row) => ({ ...row }))"),
    most: 3,
  },
];

const server = await startPostgres();
const { definition, columns } = SHAPES.flat;
const path = join(folder, "messages.pb");
writeMessages(path, SHAPES.flat, "varint");

const loadWith = (settings) => async () => {
  await emptyDatabase(server.sql);
  const source = { type: "file", path, protobuf: { definition, framing: "varint" }, columns };
  return timed(DLT, ["load", ...configure(source, { type: "postgres", connection_url: server.url }, settings)]);
};

const [plain, ...others] = await race(loadWith({}), ...CASES.map(({ settings }) => loadWith(settings)));
for (const [index, { name, most }] of CASES.entries()) {
  const cost = others[index].seconds / plain.seconds;
  report(cost <= most, `${name}: ${cost.toFixed(2)}x a plain load of ${plain.seconds.toFixed(2)} s (at most ${most}x)`);
}
await server.stop();
