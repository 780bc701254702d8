import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { CONFIG, isName, isVersion, NAME_RULE } from "../config/manifest.ts";
import { quoted } from "../config/problem.ts";
import { packagesFolder, VERSIONS } from "../config/pushed.ts";
import { failure, messageOf, usageError } from "../errors.ts";
import type { Packed } from "./pack.ts";
import { writeTree } from "./tree.ts";
import { checkFormat, chooseVersion, FORMAT, inOrder, refuseChange } from "./versions.ts";

const RECORD = "pushed.json";

export const namesIn = (folder: string): string[] => (existsSync(folder) ? readdirSync(folder).sort() : []);

export function checkName(name: string): void {
  if (isName(name)) return;
  const hint = "Give the `name` in the package's manifest.yaml, not its folder. `dlt package list` shows them.";
  throw usageError("invalid_name", `The package name ${quoted(name)} ${NAME_RULE}.`, hint);
}

/** Where a package's versions, history and log are. */
export function homeOf(name: string): string {
  checkName(name);
  return join(packagesFolder(), name);
}

const versionsFolder = (name: string): string => join(homeOf(name), VERSIONS);
export const configOf = (name: string, version: string): string => join(versionsFolder(name), version, CONFIG);
export const versionsOf = (name: string): string[] => inOrder(namesIn(versionsFolder(name)).filter(isVersion));
export const storedNames = (): string[] =>
  namesIn(packagesFolder()).filter((name) => isName(name) && versionsOf(name).length > 0);

export function readRecord<Record>(path: string): Record {
  let record: Record & { format?: unknown };
  try {
    record = JSON.parse(readFileSync(path, "utf8"));
  } catch (error) {
    throw damaged(path, error);
  }
  checkFormat(record.format, path);
  return record;
}

const damaged = (path: string, error: unknown) =>
  failure("damaged_package", `Cannot read ${path}: ${messageOf(error)}.`, "Delete its folder, and push again.");

/** The version that was asked for, or else the highest. */
export function readStored(name: string, wanted?: string): Packed {
  const version = chooseVersion(name, versionsOf(name), wanted, "dlt package push DIR");
  const folder = join(versionsFolder(name), version);
  const { files } = readRecord<{ files: string[] }>(join(folder, RECORD));
  try {
    return { name, version, files: new Map(files.map((path) => [path, readFileSync(join(folder, path))])) };
  } catch (error) {
    throw damaged(folder, error);
  }
}

/** Whether the version is there already. It throws if so with other contents. */
export function isStored(packed: Packed): boolean {
  if (!versionsOf(packed.name).includes(packed.version)) return false;
  refuseChange(readStored(packed.name, packed.version), packed);
  return true;
}

/** A version appears whole or not at all. Returns whether it is new. */
export function store(packed: Packed): boolean {
  const { name, version, files } = packed;
  if (isStored(packed)) return false;
  const record = { format: FORMAT, name, version, pushedAt: new Date().toISOString(), files: [...files.keys()] };
  let draft: string | undefined;
  try {
    mkdirSync(versionsFolder(name), { recursive: true, mode: 0o700 });
    draft = mkdtempSync(join(versionsFolder(name), ".draft-"));
    writeTree(draft, new Map([...files, [RECORD, Buffer.from(JSON.stringify(record))]]));
    renameSync(draft, join(versionsFolder(name), version));
    return true;
  } catch (error) {
    if (draft) rmSync(draft, { recursive: true, force: true });
    // Another push may have been first.
    if (isStored(packed)) return false;
    const message = `Cannot store ${name} ${version}: ${messageOf(error)}.`;
    throw failure("package_not_written", message, "Set DLT_HOME to a folder that you can write.");
  }
}
