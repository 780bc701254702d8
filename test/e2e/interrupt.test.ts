import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { notesIn } from "../destinations/bigquery/support.ts";
import { startDlt } from "../support/executable.ts";
import { notes } from "../support/frames.ts";
import { PGBOUNCER, startPgBouncer } from "../support/postgres-proxies.ts";
import { database, range } from "../support/tables.ts";
import { configOf, until } from "../sync/support.ts";

const SLEEPERS = "pg_stat_activity where wait_event = 'PgSleep' and datname = current_database()";
const INTERRUPTED = { code: 130, stderr: "" };
const SLEEP = "returns trigger language plpgsql as 'begin perform pg_sleep(600); return old; end'";

async function loaded(kind) {
  const db = await database(kind);
  const source = notesIn(db, notes(1, 5));
  await db.load(source);
  return { db, source };
}

/** Presses Ctrl-C once, while Postgres sleeps in a statement of the command's, and waits for that to end. */
async function interruptSleep(db, args) {
  const { child, done } = startDlt(args);
  await until(async () => (await db.count(SLEEPERS)) > 0);
  child.kill("SIGINT");
  await until(async () => (await db.count(SLEEPERS)) === 0);
  return done;
}

test.each([
  ["verify's count", [], "_dlt_load_id"],
  ["verify's comparison", ["--deep"], "text"],
])("Ctrl-C cancels %s in Postgres", async (_, more, slow) => {
  const { db, source } = await loaded("postgres");
  const columns = ["id", "text", "_dlt_unknown", "_dlt_load_id"].map((name) =>
    name === slow ? `slow(${name}) as ${name}` : name,
  );
  await db.sql(`alter table t rename to stored;
    create function slow(anyelement) returns anyelement stable language plpgsql
      as 'begin perform pg_sleep(600); return $1; end';
    create view t as select ${columns.join()} from stored`);
  expect(await interruptSleep(db, ["verify", "--json", ...more, ...db.flags(source)])).toMatchObject(INTERRUPTED);
});

test("Ctrl-C cancels a delete under --force, and the rows stay", async () => {
  const { db, source } = await loaded("postgres");
  await db.sql(`create function slow() ${SLEEP};
    create trigger slow before delete on t for each row when (old.id = 4) execute function slow()`);
  expect(await interruptSleep(db, ["load", "--json", "--force", ...db.flags(source)])).toMatchObject(INTERRUPTED);
  expect(await db.numbers("select id from t order by 1")).toEqual(range(1, 6));
  expect(await db.numbers("select sum(row_count) from _dlt_loads")).toEqual([5]);
});

test("Ctrl-C cancels an index build, which leaves no index", async () => {
  const { db } = await loaded("postgres");
  await db.sql(`create function slow() returns event_trigger language plpgsql as 'begin perform pg_sleep(600); end';
    create event trigger slow on ddl_command_end when tag in ('CREATE INDEX') execute function slow()`);
  expect(
    await interruptSleep(db, ["load", "--json", ...db.flags(notesIn(db, notes(1, 9)), { dedup: ["id"] })]),
  ).toMatchObject(INTERRUPTED);
  expect([await db.count(), await db.count("pg_indexes where tablename = 't'")]).toEqual([5, 0]);
});

test("Ctrl-C cancels a query in Postgres, also behind PgBouncer", async () => {
  const db = await database("postgres");
  const url = PGBOUNCER ? await startPgBouncer(db.to, 2) : db.to;
  expect(await interruptSleep(db, ["query", "--to", url, "select pg_sleep(600)"])).toMatchObject(INTERRUPTED);
});

test("Ctrl-C ends verify's scan of DuckDB", async () => {
  const { db, source } = await loaded("duckdb");
  await db.sql("alter table t rename to stored; create view t as select stored.* from range(1e13::bigint), stored");
  const { child, output, done } = startDlt(["verify", "--json", ...db.flags(source)]);
  await until(() => output.stdout.includes('"start"'));
  child.kill("SIGINT");
  expect(await done).toMatchObject({ code: 130, result: { interrupted: true } });
});

test("Ctrl-C ends a sync that is scanning DuckDB for a verify", async () => {
  const { db, source } = await loaded("duckdb");
  await db.sql("alter table t rename to stored; create view t as select stored.* from range(1e13::bigint), stored");
  const sync = startDlt(["sync", "--json", "--all", "--config", configOf({ other: [source, db.destination] })]);
  await until(() => sync.output.stdout.includes('"commit"'));
  const verify = startDlt(["verify", "--json", ...db.flags(source)]);
  await until(() => verify.output.stdout.includes('"start"'));
  await sleep(200); // No event says that the scan has begun.
  sync.child.kill("SIGINT");
  expect(await sync.done).toMatchObject({ code: 0 });
  expect(await verify.done).toMatchObject({ code: 130, result: { interrupted: true } });
});

test("Ctrl-C ends a query whose reader has stopped reading", async () => {
  const { db } = await loaded("duckdb");
  const { child, output } = startDlt(["query", "--csv", "--to", db.to, "from range(1e13::bigint)"]);
  await until(() => output.stdout !== "");
  child.stdout.pause();
  child.kill("SIGINT");
  await until(() => child.exitCode ?? child.signalCode);
  child.stdout.resume();
  expect(child.exitCode).toBe(130);
});
