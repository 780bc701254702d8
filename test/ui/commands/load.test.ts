import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { dlt, startDlt } from "../../support/executable.ts";
import { notes, notesFolder, PROTO } from "../notes.ts";

test("a pipe gets plain lines and no question, and a second run has nothing to do", async () => {
  const cwd = notesFolder();
  const first = await dlt(["load", "-c", "c", "--opt-out"], { cwd });
  expect(first).toMatchObject({ code: 0, stderr: "" });
  expect(first.stdout).toMatch(/^Loading .*notes\.pb into notes .*\nLoaded 3 rows \(18 B\) in \S+\.\n$/s);
  expect(first.stdout).not.toContain("\x1b");
  expect((await dlt(["load", "-c", "c"], { cwd })).stdout).toMatch(/Nothing new to load\.\n$/);
});

test("log_level none leaves the summary alone", async () => {
  const cwd = notesFolder(["a"], { settings: { log_level: "none" } });
  const { stdout } = await dlt(["--config", join(cwd, "dlt.yml"), "load", "-c", "c"]);
  expect(stdout).toMatch(/^Loaded 1 row .*\n$/);
});

test("--json gives the events, then the result", async () => {
  const input = notes(["a", "b", "a"]);
  const { code, events } = await dlt(["load", "-", ...PROTO, "--dedup", "text", "--json"], {
    cwd: notesFolder(),
    input,
  });
  expect(code).toBe(0);
  expect(events.map(({ type }) => type)).toEqual(expect.arrayContaining(["start", "plan", "commit", "finish"]));
  expect(events.at(-1)).toMatchObject({ type: "result", ok: true, rows: 2, duplicates: 1, rejected: 0 });
});

test("a cut input exits 3", async () => {
  const input = notes(["a", "b"]).subarray(0, -1);
  const { code, result } = await dlt(["load", "-", ...PROTO, "--json"], { cwd: notesFolder(), input });
  expect({ code, result }).toMatchObject({ code: 3, result: { ok: true, rows: 1, incomplete: 1 } });
});

test("SIGTERM stops a load that is waiting for input", async () => {
  const { child, output, done } = startDlt(["load", "-", ...PROTO], { cwd: notesFolder() });
  await vi.waitFor(() => expect(output.stdout).toContain("Loading"), 30_000);
  child.kill("SIGTERM");
  const { code, stdout, stderr } = await done;
  expect(code).toBe(130);
  expect(stderr).toContain("Stopping");
  expect(stdout).toContain("Stopped after 0 rows.");
});

test("a load whose reader leaves ends quietly, and does not look done", async () => {
  const { child, done } = startDlt(["load", "-", ...PROTO, "--json"], { cwd: notesFolder() });
  child.stdout.destroy();
  expect(await done).toMatchObject({ code: 130, stderr: "" });
});

test("rejects are listed, and replayed once the cause is mended", async () => {
  const cwd = notesFolder(["1", "2", "x\x1b[2J"], { source: { columns: { text: "int32" } } });
  expect(await dlt(["load", "-c", "c"], { cwd })).toMatchObject({
    code: 3,
    stdout: expect.stringContaining("dlt rejects list"),
  });

  const oneShot = ["notes.pb", ...PROTO, "--to", "notes.duckdb", "--table", "notes"];
  const [reject, result] = (await dlt(["rejects", "list", ...oneShot, "--json"], { cwd })).events;
  expect(Buffer.from(reject.raw, "base64").toString("latin1")).toBe("\x08\x03\x12\x05x\x1b[2J");
  expect(result).toEqual({ type: "result", ok: true, total: 1, shown: 1 });
  const { stdout } = await dlt(["rejects", "list", "-c", "c"], { cwd });
  expect(stdout).toContain("1 reject.");
  expect(stdout).not.toContain("\x1b");

  writeFileSync(join(cwd, "other.proto"), 'syntax = "proto3"; message Note { int32 id = 1; }');
  const replay = await dlt(["rejects", "replay", ...oneShot.with(2, "other.proto"), "--json"], { cwd });
  expect(replay).toMatchObject({ code: 0, result: { rows: 1, rejected: 0 } });
});
