// Unpacks what `npm pack` makes into a project of its own, beside the declared dependencies and nothing else.
import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { codeOf, ROOT, tokensOf } from "../docs/pages.ts";
import { Call, CALL_DEFINITION, calls } from "../support/calls.ts";
import { environment } from "../support/executable.ts";

const PAGE = "docs/library.md";
/** Enough bytes for a load to start its threads. */
const COUNT = 50_000;

const project = mkdtempSync(join(tmpdir(), "dlt-test-"));
const installed = join(project, "node_modules/dlt");
const bin = join(installed, manifest.bin.dlt);

const run = promisify(execFile);
const node = (...args) => run(process.execPath, args, { cwd: project, env: environment() });
const write = (name, content) => writeFileSync(join(project, name), content);

beforeAll(async () => {
  await run("npm", ["pack", "--silent", "--pack-destination", project], { cwd: ROOT });
  mkdirSync(installed, { recursive: true });
  await run("tar", ["-xzf", join(project, `dlt-${manifest.version}.tgz`), "--strip-components=1"], { cwd: installed });
  for (const name of [...Object.keys(manifest.dependencies), "@types/node"]) {
    const link = join(project, "node_modules", name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(join(ROOT, "node_modules", name), link);
  }
  write("package.json", '{ "type": "module" }');
  write("calls.proto", CALL_DEFINITION);
  write("calls.pb", Buffer.concat([...calls(COUNT)].map((call) => Call.encodeDelimited(call).finish())));
  write("example.js", codeOf(PAGE, "js")[0]);
  write("hook.ts", codeOf(PAGE, "ts")[0]);
});

afterAll(() => rmSync(project, { recursive: true, force: true }));

test("the documented example loads its rows once, and ends by itself", async () => {
  expect((await node("example.js")).stdout).toBe(`Loaded ${COUNT} rows and rejected 0.\n[ [ '${COUNT}' ] ]\n`);
  expect((await node("example.js")).stdout).toBe(`Loaded 0 rows and rejected 0.\n[ [ '${COUNT}' ] ]\n`);
});

test("a large load runs on a worker thread", async () => {
  write(
    "threads.js",
    `import { load, oneShotConnection } from "dlt";
    let workers = 0;
    process.on("worker", () => workers++);
    const connection = oneShotConnection({ inputs: ["calls.pb"], proto: "calls.proto", to: "threads.duckdb" });
    console.log((await load(connection, { threads: 1 })).rows, workers);`,
  );
  expect((await node("threads.js")).stdout).toBe(`${COUNT} 1\n`);
});

test("the command runs the documented hook", async () => {
  write(
    "dlt.yml",
    `sources: [{ name: calls, type: file, path: calls.pb, protobuf: { proto: calls.proto } }]
destinations: [{ name: local, type: duckdb, path: hooked.duckdb }]
connections: [{ name: calls, source: calls, destination: local, table: calls, hooks: hook.ts }]`,
  );
  const { stdout } = await node(bin, "load", "-c", "calls", "--json");
  expect(JSON.parse(stdout.trim().split("\n").at(-1))).toMatchObject({ ok: true, rows: 10, rejected: 0 });
});

test("the page lists every export", async () => {
  const { stdout } = await node("-e", 'import("dlt").then((dlt) => console.log(Object.keys(dlt).join()))');
  const { rows } = tokensOf(PAGE).find(({ type }) => type === "table");
  expect(stdout.trim().split(",")).toEqual(rows.map(([name]) => /\w+/.exec(name.text)[0]).toSorted());
});

test("the types take the documented hook and refuse a mistake", async () => {
  write("wrong.ts", 'import { load, readConfig } from "dlt";\n(await load(readConfig().connection("a"))).rows.at(0);');
  const flags = "--noEmit --strict --module nodenext --types node hook.ts wrong.ts".split(" ");
  await expect(run(join(ROOT, "node_modules/.bin/tsc"), flags, { cwd: project })).rejects.toMatchObject({
    stdout: "wrong.ts(2,49): error TS2339: Property 'at' does not exist on type 'number'.\n",
  });
});

test("an older Node is told what dlt needs", async () => {
  write("older.cjs", 'Object.defineProperty(process.versions, "node", { value: "22.1.0" });');
  const refusal = { code: 1, stderr: expect.stringContaining("dlt needs Node 24 or later, and this is Node 22.1.0.") };
  await expect(node("-r", "./older.cjs", bin, "version")).rejects.toMatchObject(refusal);
  await expect(node("-r", "./older.cjs", "example.js")).rejects.toMatchObject(refusal);
});
