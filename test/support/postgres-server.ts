import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, chownSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import postgres from "postgres";
import { serverPrograms } from "./postgres-programs.ts";

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** A temporary folder, and how to run a server in it. Servers refuse to run as root, so root lends it to nobody. */
export function serverHome(files: Record<string, string>) {
  const id = (flag: string) => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  const owner = process.getuid?.() === 0 ? { uid: id("-u"), gid: id("-g") } : undefined;
  const folder = mkdtempSync(join(tmpdir(), "dlt-postgres-"));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text, { mode: 0o600 });
  if (owner) for (const name of [".", ...Object.keys(files)]) chownSync(join(folder, name), owner.uid, owner.gid);
  return { folder, spawnOptions: { cwd: folder, env: { ...process.env, LC_ALL: "C" }, ...owner } };
}

/** A client for a test's own SQL: a template tag, with `.unsafe(text)` for several statements. Bigints come as digits. */
export const connect = (url: string) =>
  postgres(url, { max: 4, idle_timeout: 1, prepare: false, onnotice: false, connection: { TimeZone: "UTC" } });

/**
 * A private server on loopback, with stock settings but for `settings`. `files` are put where a setting finds them as
 * `../NAME`. Call `stop` when done, which also removes the data.
 */
export async function startPostgres(
  settings: Record<string, string | number> = {},
  files: Record<string, string> = {},
) {
  const bin = serverPrograms();
  const { folder, spawnOptions } = serverHome(files);
  const port = await freePort();
  const data = join(folder, "data");
  const run = (tool: string, ...args: string[]) =>
    promisify(execFile)(join(bin, tool), ["-D", data, ...args], spawnOptions).then(() => {});
  const control = (...args: string[]) => run("pg_ctl", "-l", join(folder, "log"), "-w", ...args);
  const remove = () => {
    try {
      execFileSync(join(bin, "pg_ctl"), ["-D", data, "-m", "immediate", "stop"], { ...spawnOptions, stdio: "ignore" });
    } catch {
      // It was down already.
    }
    rmSync(folder, { recursive: true, force: true });
  };
  process.once("exit", remove);

  await run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync");
  const all = { port, listen_addresses: "127.0.0.1", unix_socket_directories: folder, ...settings };
  const lines = Object.entries(all).map(([name, value]) => `${name} = '${value}'\n`);
  appendFileSync(join(data, "postgresql.conf"), lines.join(""));
  await control("start");

  const url = `postgres://postgres@127.0.0.1:${port}/postgres?sslmode=disable`;
  const sql = connect(url);
  return {
    url,
    port,
    folder,
    bin,
    sql,
    /** An immediate stop and a start: clients are cut off and the server runs crash recovery. */
    crash: () => control("-m", "immediate", "restart"),
    /** An orderly stop and a start: clients are told why they are cut off. */
    restart: () => control("-m", "fast", "restart"),
    /** Takes the server down and keeps its data, until `resume`. */
    halt: () => control("-m", "fast", "stop"),
    resume: () => control("start"),
    async stop() {
      await sql.end({ timeout: 0 });
      process.off("exit", remove);
      remove();
    },
  };
}
