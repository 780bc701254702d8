import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { freshDatabase } from "../../support/postgres.ts";
import { KEY, openTerminal } from "../../support/terminal.ts";
import { notes, notesFolder, PROTO } from "../notes.ts";

/** Answers 503 until it is opened, so that the live view stays up for as long as a test needs. */
async function gatedFeed() {
  let open = false;
  const server = createServer((_, response) =>
    open ? response.end(notes(["a", "b"])) : response.writeHead(503).end(),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}/notes.pb`, open: () => (open = true) };
}

test("the live view shows retries, survives a narrower window, and leaves only finished lines", async () => {
  const feed = await gatedFeed();
  const shell = 'echo earlier; exec "$@"';
  const terminal = openTerminal(["load", feed.url, ...PROTO], { cwd: notesFolder(), columns: 200, rows: 50, shell });
  await terminal.waitFor("Trying again");
  terminal.resize(30, 24);
  await terminal.waitFor(/q stop.*…/);
  expect(terminal.history().split("Trying again")).toHaveLength(2);
  expect(terminal.history()).toMatch(/^earlier\n· Loading/);

  terminal.resize(80, 24);
  feed.open();
  expect(await terminal.exited).toBe(0);
  expect(terminal.history()).toMatch(/^earlier\n· Loading.*\n✓ Loaded 2 rows [^\n]*$/s);
  expect(terminal.history()).not.toMatch(/q stop|Trying again|\d+ retr/);
  expect(terminal.cursorHidden()).toBe(false);
});

test("Ctrl-C stops it and restores the cursor, in a low window and with NO_COLOR", async () => {
  const feed = await gatedFeed();
  const terminal = openTerminal(["load", feed.url, ...PROTO], { cwd: notesFolder(), rows: 4, env: { NO_COLOR: "1" } });
  await terminal.waitFor("0 rows");
  terminal.press(KEY.ctrlC);
  expect(await terminal.exited).toBe(130);
  expect(terminal.screen()).toMatch(/^! Stopped after 0 rows/m);
  expect(terminal.cursorHidden()).toBe(false);
  const escapes = terminal.raw().split("\x1b[");
  expect(escapes.filter((code) => /^([\d;]*m|[23]J)/.test(code))).toEqual([]);
});

test("q stops it, and other keys leave nothing on the screen", async () => {
  const feed = await gatedFeed();
  const terminal = openTerminal(["load", feed.url, ...PROTO], { cwd: notesFolder(), columns: 200 });
  await terminal.waitFor("1 retry");
  terminal.press(`typed${KEY.enter}${KEY.enter}`);
  await terminal.waitFor(/\d retries/);
  terminal.press("q");
  expect(await terminal.exited).toBe(130);
  expect(terminal.history()).toMatch(/^(· .*\n)+! Stopped after 0 rows.*$/);
});

test("as a background job it leaves the keyboard alone", async () => {
  const terminal = openTerminal(["load", "notes.pb", ...PROTO], {
    cwd: notesFolder(),
    shell: 'set -m; "$@" & wait $!',
  });
  expect(await terminal.exited).toBe(0);
  expect(terminal.screen()).toContain("✓ Loaded 3 rows");
});

test("a second Ctrl-C quits a load that cannot finish", async () => {
  const { url, sql } = await freshDatabase();
  await sql`create table notes (id integer, text text check (pg_sleep(60)::text = ''))`;
  const args = ["load", "notes.pb", ...PROTO, "--to", url, "--table", "notes"];
  const terminal = openTerminal(args, { cwd: notesFolder() });
  const sleepers = () =>
    sql`select 1 from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'`;
  await vi.waitFor(async () => expect(await sleepers()).toHaveLength(1), 30_000);
  terminal.press(KEY.ctrlC);
  await terminal.waitFor("Ctrl-C again quits");
  terminal.press(KEY.ctrlC);
  expect(await terminal.exited).toBe(130);
  expect(terminal.cursorHidden()).toBe(false);
});

test("it reads data from a pipe while it draws", async () => {
  const shell = '(until [ -e go ]; do sleep 0.05; done; cat notes.pb) | "$@"';
  const cwd = notesFolder();
  const terminal = openTerminal(["load", "-", ...PROTO], { cwd, shell });
  await terminal.waitFor("ctrl-c stop");
  writeFileSync(join(cwd, "go"), "");
  expect(await terminal.exited).toBe(0);
  expect(terminal.screen()).toContain("✓ Loaded 3 rows");
});

test.each([
  ["Y\r", 0],
  ["yes\r", 130],
  ["\r", 130],
  [KEY.ctrlC, 130],
  [KEY.ctrlD, 130],
])("answering %j to the question exits %i", async (keys, code) => {
  const cwd = notesFolder();
  const terminal = openTerminal(["load", "-c", "c"], { cwd, columns: 200 });
  await terminal.waitFor("[y/N]");
  terminal.press(keys);
  expect(await terminal.exited).toBe(code);
  expect(existsSync(join(cwd, "notes.duckdb"))).toBe(code === 0);
});

test("under CI a terminal gets plain lines and no question", async () => {
  const terminal = openTerminal(["load", "-c", "c"], { cwd: notesFolder(), env: { CI: "true" } });
  expect(await terminal.exited).toBe(0);
  expect(terminal.screen()).toMatch(/^Loaded 3 rows/m);
  expect(terminal.raw()).not.toContain("\x1b");
});
