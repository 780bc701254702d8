import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { dlt, environment } from "../support/executable.ts";
import { NOTE } from "../support/frames.ts";
import { scratch } from "../support/scratch.ts";

export { until } from "../sync/support.ts";

/** Objects are written as JSON, which is YAML too. */
export function writeFiles(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content.constructor === Object ? JSON.stringify(content, null, 1) : content);
  }
}

export const manifestOf = (version, entrypoints = {}) => ({ name: "notes", version, entrypoints });

export const configOf = ({ source, destination, connection, general } = {}) => ({
  ...general,
  sources: [{ name: "s", type: "file", path: "data/*.pb", protobuf: { proto: "note.proto" }, ...source }],
  destinations: [{ name: "d", ...(destination ?? { type: "duckdb", path: "notes.duckdb" }) }],
  connections: [{ name: "c", source: "s", destination: "d", table: "t", cron: "* * * * * *", ...connection }],
});

/** The folder of the package `notes`, inside an otherwise empty one. */
export function packageOf(files) {
  const folder = join(scratch(), "notes");
  writeFiles(folder, { "manifest.yaml": manifestOf("1.0.0"), "dlt.yml": configOf(), "note.proto": NOTE, ...files });
  return folder;
}

export const stampHook = (stamp) =>
  `export default ({ addHook }) =>\n\taddHook("data.receive.pre", ["t"], (_, rows) => rows.map((row) => ({ ...row, stamp: ${stamp} })));\n`;

/** Runs `dlt package …`, and has whatever it deploys ended with the test. */
export function packageCommand(defaults = {}) {
  const pids = [];
  // The home must outlive the processes, and what is set up first is cleared last.
  environment();
  onTestFinished(() => {
    for (const pid of pids.filter(isAlive)) process.kill(pid, "SIGKILL");
  });
  return async (args, env) => {
    const { code, result } = await dlt(["package", ...args, "--json"], { env: { ...defaults, ...env } });
    if (result.pid) pids.push(result.pid);
    return { code, ...result };
  };
}

function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
