import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";
import { afterEach, expect, test, vi } from "vitest";
import { parse, stringify } from "yaml";
import schema from "../../dlt.schema.json" with { type: "json" };
import { initConfig } from "../../src/config/init.ts";
import { MANIFEST, readManifest } from "../../src/config/manifest.ts";
import { readConfig } from "../../src/config/read.ts";
import { scratch } from "../support/scratch.ts";
import { codeOf, PAGES } from "./pages.ts";

const validate = new Ajv({ allErrors: true, allowUnionTypes: true }).compile(schema);
const schemaErrorsOf = (config) => (validate(config) ? [] : validate.errors);

const FILE = { name: "some", type: "file", path: "some.pb", protobuf: { proto: "some.proto" } };
const KAFKA = { name: "some", type: "kafka", brokers: "localhost:9092", topic: "some" };
const DUCKDB = { name: "some", type: "duckdb", path: "some.duckdb" };

/** Puts what a page shows in a whole config, in which every entry is used, since only those are checked. */
function completed(shown) {
  if (shown.columns || shown.protobuf) {
    return completed({ sources: [{ ...(shown.protobuf?.registry ? KAFKA : FILE), ...shown }] });
  }
  const { connections = [] } = shown;
  const standIns = (key, entry) =>
    [...new Set(connections.map((each) => each[key]))].map((name) => ({ ...entry, name }));
  const sources = shown.sources ?? [...standIns("source", { pool_id: 1 }), FILE];
  const destinations = shown.destinations ?? [...standIns("destination", DUCKDB), DUCKDB];
  const pairs = sources.flatMap(({ name: source }) =>
    destinations.map(({ name: destination }) => ({ name: `${source} to ${destination}`, source, destination })),
  );
  return { ...shown, sources, destinations, connections: [...connections, ...pairs] };
}

function written(name, text) {
  const folder = scratch();
  writeFileSync(join(folder, name), text);
  return folder;
}

async function checkedByDlt(config) {
  const text = stringify(config);
  for (const [, name] of text.matchAll(/\$\{(\w+)\}/g)) vi.stubEnv(name, name === "N" ? "1" : "http://localhost");
  const read = readConfig(join(written("dlt.yml", text), "dlt.yml"));
  return read.scheduled(read.connectionNames);
}

afterEach(() => vi.unstubAllEnvs());

const BLOCKS = PAGES.flatMap((page) =>
  codeOf(page, "yaml", "yml").map((text, index) => ({ page, number: index + 1, text, shown: parse(text) })),
);
const isManifest = ({ shown }) => "version" in shown;

test.each(BLOCKS.filter((block) => !isManifest(block)))("config $number of $page is valid", async ({ shown }) => {
  const config = completed(shown);
  expect(await checkedByDlt(config)).toHaveLength(config.connections.length);
  expect(schemaErrorsOf(config)).toEqual([]);
});

test.each(BLOCKS.filter(isManifest))("the manifest of $page is valid", ({ text, shown }) => {
  expect(readManifest(written(MANIFEST, text))).toMatchObject({ name: shown.name, version: shown.version });
});

test("the config of init -y fits the schema", async () => {
  const { path } = await initConfig(join(scratch(), "dlt.yml"), { gateways: ["http://localhost:3000"] });
  expect(schemaErrorsOf(parse(readFileSync(path, "utf8")))).toEqual([]);
});

test.each([
  ["a variable for a number", { sources: [{ name: "a", pool_id: "${N}" }] }],
  ["one value for a list", { sources: [{ name: "a", pool_id: 1, gateways: "http://localhost" }] }],
  ["kyve-dlt's tuning", { loader: { channel_size: 8 } }],
])("the schema and dlt both take %s", async (_, shown) => {
  await expect(checkedByDlt(completed(shown))).resolves.toHaveLength(1);
  expect(schemaErrorsOf(completed(shown))).toEqual([]);
});

test.each([
  ["an unknown key", { source: [] }],
  ["an unknown nested key", { protobuf: { proto: "a.proto", mesage: "A" } }],
  ["another type's key", { sources: [{ ...FILE, pool_id: 1 }] }],
  ["a pool with no id", { sources: [{ name: "a" }] }],
  ["a word for a number", { sources: [{ name: "a", pool_id: "one" }] }],
  ["an unknown column type", { columns: { id: "int65" } }],
  ["an unknown type", { destinations: [{ name: "a", type: "mysql" }] }],
  ["a destination with no type", { destinations: [{ name: "a", path: "a.duckdb" }] }],
  ["a time with no unit", { destinations: [{ ...DUCKDB, timeout: "60" }] }],
])("the schema and dlt both refuse %s", async (_, shown) => {
  await expect(checkedByDlt(completed(shown))).rejects.toMatchObject({ code: "invalid_config" });
  expect(schemaErrorsOf(completed(shown))).not.toEqual([]);
});
