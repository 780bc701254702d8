import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { dlt } from "../support/executable.ts";
import { framed, NOTE, note, notes } from "../support/frames.ts";
import { blockBundles, poolHandler, servePool } from "../support/kyve.ts";
import { freePort } from "../support/postgres-server.ts";
import { serve } from "../support/server.ts";
import { database, range } from "../support/tables.ts";

async function setUp(files = {}) {
  const db = await database("postgres");
  const all = { "note.proto": NOTE, "notes.pb": notes(1, 200), ...files };
  for (const [name, content] of Object.entries(all)) writeFileSync(join(db.directory, name), content);
  const load = (args, options) => dlt(["load", "--to", db.to, ...args], { cwd: db.directory, ...options });
  return { db, load };
}

describe("bad input gives the cause, the next step and the right exit code, and writes nothing", () => {
  const files = {
    "broken.proto": 'syntax = "proto3";\nmessage A {\n  int32 a = ;\n}',
    "other.proto": 'syntax = "proto3"; message Other { string name = 1; fixed64 size = 2; }',
  };
  test.each([
    ["no such file", "missing.pb --proto note.proto", 2, /missing\.pb/],
    ["no such definition", "notes.pb --proto missing.proto", 2, /missing\.proto/],
    ["a broken definition", "notes.pb --proto broken.proto", 2, /broken\.proto.*3/],
    ["no such message", "notes.pb --proto note.proto --message ShortNot", 2, /ShortNote/],
    ["the wrong message", "notes.pb --proto other.proto", 1, /message type/],
    ["the wrong message, framed", "notes.pb --proto other.proto --framing varint", 1, /None of the first 100/],
    ["no such key", "notes.pb --proto note.proto --dedup di", 2, /"di"/],
    ["bundle ids for a file", "notes.pb --proto note.proto --to-bundle-id 3", 2, /KYVE pool/],
  ])("%s", async (_, args, exitCode, cause) => {
    const { db, load } = await setUp(files);
    const { code, stderr } = await load(args.split(" "));
    expect([code, stderr]).toEqual([exitCode, expect.stringMatching(cause)]);
    expect(stderr).toMatch(/^Error: .+\n.+\n/m);
    expect(stderr).not.toMatch(/^\s+at /m);
    expect(await db.tables()).toEqual([]);
  });

  test("no such pool", async () => {
    const [{ db, load }, { endpoint }] = [await setUp(), await servePool([])];
    const { code, result } = await load(["kyve:404", "--endpoint", endpoint, "--json"]);
    expect([code, result.error.code]).toEqual([2, "no_such_pool"]);
    expect(await db.tables()).toEqual([]);
  });

  test("a database that is down", async () => {
    const { load } = await setUp();
    const to = `postgres://me:hunter2@127.0.0.1:${await freePort()}/app`;
    const { code, stdout, result } = await load(["notes.pb", "--proto", "note.proto", "--to", to, "--json"]);
    expect([code, result.error.code]).toEqual([1, "database_unreachable"]);
    expect(stdout).not.toContain("hunter2");
  });
});

test("a cut file loads its whole messages and exits 3, and the rest once it is whole", async () => {
  const last = framed([note(201)]);
  const { db, load } = await setUp({ "notes.pb": Buffer.concat([notes(1, 200), last.subarray(0, 5)]) });
  const first = await load(["notes.pb", "--proto", "note.proto", "--json"]);
  expect([first.code, first.result.rows]).toEqual([3, 200]);
  expect(first.events).toContainEqual(expect.objectContaining({ type: "incomplete", offset: notes(1, 200).length }));
  appendFileSync(join(db.directory, "notes.pb"), last.subarray(5));
  expect((await load(["notes.pb", "--proto", "note.proto"])).code).toBe(0);
  expect(await db.numbers("select id from short_note order by 1")).toEqual(range(1, 202));
});

describe("proxies", () => {
  // The target is a closed loopback port, so an answer can only have come from the proxy.
  async function viaProxy(env) {
    const { load } = await setUp();
    const target = `http://127.0.0.1:${await freePort()}`;
    const seen = [];
    const handle = poolHandler(blockBundles(2, 3));
    const proxy = await serve(
      (request, response) => (seen.push(`${request.method} ${request.url}`), handle(request, response)),
    );
    const flags = ["kyve:1", "--endpoint", target, "--gateway", `${target}/gateway`, "--schema", "height", "--json"];
    return { target, seen, start: () => load(flags, { env: env(proxy) }) };
  }

  test.each(["HTTP_PROXY", "http_proxy"])("%s gets plain GETs", async (name) => {
    const { target, seen, start } = await viaProxy((proxy) => ({ [name]: proxy }));
    expect((await start()).result.rows).toBe(6);
    expect(seen).toContain(`GET ${target}/gateway/stored-1`);
  });

  test("NO_PROXY goes round it", async () => {
    const [{ load }, pool] = [await setUp(), await servePool(blockBundles(1, 3))];
    const env = { HTTP_PROXY: `http://127.0.0.1:${await freePort()}`, NO_PROXY: "127.0.0.1" };
    const flags = ["kyve:1", "--endpoint", pool.endpoint, "--gateway", `${pool.endpoint}/gateway`, "--schema", "base"];
    expect((await load([...flags, "--json"], { env })).result.rows).toBe(3);
  });

  test("an error names the proxy, without its password", async () => {
    const { load } = await setUp();
    const proxy = await serve((_, response) => response.writeHead(407).end());
    const env = { HTTP_PROXY: proxy.replace("//", "//me:hunter2@") };
    const { stderr } = await load([`http://127.0.0.1:${await freePort()}/a.pb`, "--proto", "note.proto"], { env });
    expect(stderr).toContain(`HTTP_PROXY is set to ${proxy}.`);
    expect(stderr).not.toContain("hunter2");
  });
});
