import { type BigIntStats, type Dirent, globSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join, matchesGlob } from "node:path";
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

const isData = (name: string) => !name.startsWith(".") && !name.endsWith(".proto");

/** A folder may be removed while it is listed. */
function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return [];
    throw error;
  }
}

/** Links to folders are not followed, since they may loop. */
function walk(folder: string): string[] {
  return entriesOf(folder)
    .filter(({ name }) => isData(name))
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

function covers(pattern: string, path: string): boolean {
  if (path === pattern || (!stat(pattern) && matchesGlob(path, pattern))) return true;
  return dirname(path) !== path && isData(basename(path)) && covers(pattern, dirname(path));
}

/** What a listing of the patterns would find at one path, without the cost of making it. */
export function listOne(patterns: string[], path: string): Listed[] {
  try {
    const stats = patterns.some((pattern) => covers(pattern, path)) && stat(path);
    return stats ? [{ path, stats }] : [];
  } catch {
    // The next listing meets the same fault, and reports it.
    return [];
  }
}
