import { readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { configOf, manifestOf, packageCommand, packageOf, stampHook, until, writeFiles } from "../packages/support.ts";
import { dlt, startDlt } from "../support/executable.ts";
import { NOTE, notes } from "../support/frames.ts";
import { freePort } from "../support/postgres-server.ts";
import { scratch } from "../support/scratch.ts";
import { database, range } from "../support/tables.ts";

const source = { columns: { stamp: "text" } };
const version = (number, stamp = `"v${number}"`) => ({
  "manifest.yaml": manifestOf(`${number}.0.0`, { stamp: "stamp.mjs" }),
  "stamp.mjs": stampHook(stamp),
});

/** Ten notes arrive as a whole file. */
function arrive(folder, first) {
  writeFiles(folder, { "data/.new": notes(first, first + 9) });
  renameSync(join(folder, "data/.new"), join(folder, `data/${first}.pb`));
}

test("from a hook file to a stamped column, and on to a second version with the same DuckDB file and port", async () => {
  const folder = join(scratch(), "notes");
  const run = packageCommand();
  const port = await freePort();
  const general = { prometheus: { enabled: true, host: "127.0.0.1", port } };
  const stamps = async () => {
    const sql = "select stamp, count(*)::int as n, max(id)::int as last from t group by 1 order by 1";
    return (await dlt(["query", "--package", "notes", sql, "--json"])).events;
  };

  await run(["init", folder]);
  writeFiles(folder, { "dlt.yml": configOf({ source, general }), "note.proto": NOTE });
  writeFiles(folder, { "hooks/stamp.ts": stampHook('"v1" as string') });
  arrive(folder, 0);
  await run(["add", "--to", folder, "entrypoint", "--name", "stamp", "--path", "hooks/stamp.ts"]);
  expect(await run(["checkpoint", folder, "--bump", "patch"])).toMatchObject({ version: "0.1.1" });
  expect(await run(["teardown", "notes"])).toMatchObject({ code: 0, stopped: [] });
  expect(await run(["push", folder])).toMatchObject({ created: true });
  rmSync(join(folder, "hooks/stamp.ts"));
  expect(await run(["deploy", "notes"])).toMatchObject({ code: 0, version: "0.1.1", replaced: null });
  expect(await stamps()).toEqual([{ stamp: "v1", n: 10, last: 9 }]);

  writeFiles(folder, version(2));
  await run(["push", folder]);
  const { pid, log, replaced } = await run(["deploy", "notes"]);
  expect(replaced).toBe("0.1.1");
  arrive(folder, 10);
  const metrics = () => fetch(`http://127.0.0.1:${port}/healthz`).catch(() => undefined);
  expect((await until(metrics)).status).toBe(200);
  const status = async () => (await dlt(["status", "--json"], { cwd: folder })).result.connections[0];
  await until(async () => (await status().then((each) => each.rows)) === 20);
  expect(await status()).toMatchObject({ name: "c", pid });
  expect((await dlt(["package", "list"])).stdout).toMatch(/notes +2\.0\.0 +running/);

  expect(await run(["teardown", "notes"])).toMatchObject({ stopped: ["notes 2.0.0"] });
  expect(await metrics()).toBeUndefined();
  expect((await run(["list"])).packages).toMatchObject([{ version: "2.0.0", state: "stopped", pid: null }]);
  expect(readFileSync(log, "utf8")).toContain("Created table t");
  expect(await stamps()).toEqual([
    { stamp: "v1", n: 10, last: 9 },
    { stamp: "v2", n: 10, last: 19 },
  ]);
});

test("rows arrive once through a deploy that fails, one that works, a rollback and a kill", async () => {
  const db = await database("postgres");
  const destination = { type: "postgres", connection_url: "${NOTES_URL}" };
  const folder = packageOf({ "dlt.yml": configOf({ source, destination }), ...version(1) });
  const run = packageCommand({ NOTES_URL: db.to });
  const listed = async () => (await run(["list"])).packages[0];
  let total = 0;
  const more = () => arrive(folder, (total += 10) - 10);
  async function nextStamp() {
    more();
    await until(async () => (await db.count()) >= total);
    return (await db.column(`select stamp from t where id = ${total - 1}`))[0];
  }

  more();
  await run(["push", folder]);
  const { pid } = await run(["deploy", "notes"]);
  expect(await run(["rollback", "notes"])).toMatchObject({ code: 2, error: { code: "no_rollback" } });

  writeFiles(folder, version(2));
  await run(["push", folder]);
  expect(await run(["deploy", "notes"], { NOTES_URL: undefined })).toMatchObject({ code: 2 });
  expect((await run(["deploy", "notes"], { NOTES_URL: `${db.to}_missing` })).error).toMatchObject({
    code: "deploy_failed",
    message: expect.stringContaining("_missing"),
    hint: expect.stringContaining("1.0.0 is still running"),
  });
  expect(await listed()).toMatchObject({ version: "1.0.0", state: "running", pid });
  expect(await nextStamp()).toBe("v1");

  const arriving = setInterval(more, 100);
  const second = await run(["deploy", "notes"]).finally(() => clearInterval(arriving));
  expect(second).toMatchObject({ version: "2.0.0", replaced: "1.0.0" });
  expect(await nextStamp()).toBe("v2");

  await run(["rollback", "notes"]);
  expect(await nextStamp()).toBe("v1");

  // As a service manager would, this takes the place of what was deployed.
  const service = startDlt(["package", "run", "notes"], { env: { NOTES_URL: db.to } });
  await until(() => service.output.stdout.includes("[c]"));
  expect(await nextStamp()).toBe("v1");
  service.child.kill("SIGKILL");
  await service.done;
  expect(await listed()).toMatchObject({ version: "1.0.0", state: "failed", pid: null });
  expect(await run(["teardown", "notes"])).toMatchObject({ code: 0, stopped: [] });
  expect(await db.numbers("select id from t order by id")).toEqual(range(0, total));
});

test("a first version whose hook throws is listed as failed", async () => {
  const folder = packageOf({ "dlt.yml": configOf({ source }), ...version(1, "row.no.such") });
  const run = packageCommand();
  arrive(folder, 0);
  await run(["push", folder]);
  expect(await run(["deploy", "notes", "--dry-run"])).toMatchObject({ code: 2, error: { code: "bad_usage" } });
  const { code, error } = await run(["deploy", "notes"]);
  expect([code, error.message]).toEqual([1, expect.stringContaining("stamp.mjs:2")]);
  expect((await run(["list"])).packages).toMatchObject([{ state: "failed", pid: null }]);
});
