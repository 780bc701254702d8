import { type BigIntStats, globSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { DltError, messageOf, usageError } from "../../errors.ts";

export interface Listed {
  path: string;
  stats: BigIntStats;
}

const HINT = "Check the path. In a config it starts at the config's folder.";

/** `part-2` comes before `part-10`, so that `dedup` keeps the rows that were written first. */
function inNaturalOrder(paths: string[]): string[] {
  const keyed = paths.map((path) => [path.replaceAll(/\d+/g, (digits) => digits.padStart(20, "0")), path]);
  return keyed.toSorted(([a], [b]) => (a < b ? -1 : Number(a > b))).map(([, path]) => path);
}

/** Links to folders are not followed, since they may loop. */
function walk(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith(".") && !name.endsWith(".proto"))
    .flatMap((entry) => (entry.isDirectory() ? walk(join(folder, entry.name)) : join(folder, entry.name)));
}

const stat = (path: string) => statSync(path, { bigint: true, throwIfNoEntry: false });

function expand(pattern: string): Listed[] {
  const named = stat(pattern);
  if (named && !named.isDirectory()) return [{ path: pattern, stats: named }];
  if (!named && !/[*?[{]/.test(pattern)) throw usageError("no_such_file", `There is no file ${pattern}.`, HINT);
  const paths = (named ? [pattern] : globSync(pattern)).flatMap((path) =>
    stat(path)?.isDirectory() ? walk(path) : path,
  );
  const files = inNaturalOrder(paths).flatMap((path) => {
    const stats = stat(path);
    return stats?.isFile() ? { path, stats } : [];
  });
  if (files.length > 0) return files;
  throw usageError(
    "no_such_file",
    named ? `The folder ${pattern} has no data files.` : `No file matches ${pattern}.`,
    HINT,
  );
}

/** The files that an absolute path or glob stands for. A name that exists is never taken for a glob. */
export function listFiles(pattern: string): Listed[] {
  try {
    return expand(pattern);
  } catch (error) {
    if (!(error instanceof Error && "syscall" in error)) throw error;
    throw usageError("unreadable_input", `${pattern} cannot be listed: ${messageOf(error)}`, HINT);
  }
}

/** The same, for a path whose files may be yet to come. */
export function listFilesIfAny(pattern: string): Listed[] {
  try {
    return listFiles(pattern);
  } catch (error) {
    if (error instanceof DltError && error.code === "no_such_file") return [];
    throw error;
  }
}
