import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { scratch } from "../../support/scratch.ts";

export const configFor = (path = join(scratch(), "data.duckdb")) => ({ type: "duckdb", path, timeout: "60s" });

const STOCK = `
  const { DuckDBInstance } = require("@duckdb/node-api");
  const [path, sql] = process.argv.slice(1);
  DuckDBInstance.create(path)
    .then(async (instance) => (await (await (globalThis.held = instance).connect()).runAndReadAll(sql)).getRowsJson())
    .catch((error) => error.message)
    .then((answer) => process.send(answer));
  process.on("message", () => {});`;

/** Another process, with DuckDB's own settings, which runs one statement and holds the file until it is stopped. */
export async function stockDuckdb(path, sql) {
  const child = spawn(process.execPath, ["-e", STOCK, path, sql], { stdio: ["ignore", "inherit", "inherit", "ipc"] });
  const exited = once(child, "exit");
  const stop = async () => {
    child.kill("SIGKILL");
    await exited;
  };
  onTestFinished(stop);
  const [answer] = await once(child, "message");
  return { answer, pid: child.pid, stop };
}
