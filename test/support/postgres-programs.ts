import { spawnSync } from "node:child_process";
import { existsSync, globSync } from "node:fs";
import { delimiter, join } from "node:path";

const KNOWN_FOLDERS = [
  "/usr/lib/postgresql/*/bin",
  "/usr/pgsql-*/bin",
  "/{opt/homebrew,usr/local}/opt/postgresql*/bin",
];

const INSTALLERS = {
  "apt-get": [["update"], ["install", "-y", "--no-install-recommends", "postgresql"]],
  dnf: [["install", "-y", "postgresql-server"]],
  brew: [["install", "postgresql@17"]],
};

const pathFolders = () => (process.env.PATH ?? "").split(delimiter).filter(Boolean);

export const findProgram = (name: string, more: string[] = []) =>
  [...pathFolders(), ...more].map((folder) => join(folder, name)).find(existsSync);

function findServer() {
  const newestFirst = globSync(KNOWN_FOLDERS).sort((a, b) => b.localeCompare(a, "en", { numeric: true }));
  const folders = process.env.PG_BIN ? [process.env.PG_BIN] : [...pathFolders(), ...newestFirst];
  return folders.find((folder) => ["initdb", "pg_ctl", "postgres"].every((name) => existsSync(join(folder, name))));
}

function install() {
  const [tool, steps] = Object.entries(INSTALLERS).find(([name]) => findProgram(name)) ?? [];
  if (!tool || !steps) return;
  console.error(`The tests need PostgreSQL. Installing it with ${tool}.`);
  const prefix = tool === "brew" || process.getuid?.() === 0 ? [] : ["sudo", "-n"];
  for (const step of steps) {
    const [program, ...args] = [...prefix, "env", "DEBIAN_FRONTEND=noninteractive", tool, ...step];
    spawnSync(program, args, { stdio: ["ignore", 2, 2] });
  }
}

/** The folder of the server's programs. */
export function serverPrograms() {
  if (!findServer() && !process.env.PG_BIN) install();
  const folder = findServer();
  if (folder) return folder;
  throw new Error(
    "The tests need PostgreSQL's initdb and pg_ctl. Install them (`sudo apt-get install postgresql` or " +
      "`brew install postgresql@17`), or set PG_BIN to the folder that holds them.",
  );
}
