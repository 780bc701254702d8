import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { usageError } from "../errors.ts";

/** An absolute path. `~` is the user's home, as in a shell. */
export const resolvePath = (directory: string, path: string): string =>
  resolve(directory, /^~($|[\\/])/.test(path) ? join(homedir(), path.slice(1)) : path);

/** Where the config is or would be, leaving aside kyve-dlt's place for it. */
export const ownConfigPath = (path?: string): string => resolvePath(".", path || process.env.DLT_CONFIG || "dlt.yml");

/** The config to use. One that the user named is returned even if it is missing, so that no other takes its place. */
export function findConfig(path?: string): string | undefined {
  if (path || process.env.DLT_CONFIG) return ownConfigPath(path);
  return [ownConfigPath(), join(homedir(), ".kyve-dlt", "config.yml")].find((candidate) => existsSync(candidate));
}

export function requireConfig(path?: string): string {
  const found = findConfig(path);
  if (found) return found;
  throw usageError(
    "no_config",
    "There is no config at ./dlt.yml or ~/.kyve-dlt/config.yml.",
    "Run `dlt init` to write one, or name yours with --config or DLT_CONFIG.",
  );
}
