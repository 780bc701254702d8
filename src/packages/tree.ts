import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join, posix, relative, sep } from "node:path";

/** Contents by relative path, with `/` between folders. */
export type Files = Map<string, Buffer>;

export const portablePath = (from: string, to: string): string => relative(from, to).split(sep).join("/");

/**
 * Takes files in under `prefix`, laid out as they are among themselves and the `roots` that imports start from, so that
 * every import still finds its file. Gives the way from an old path to its new one.
 */
export function mirror(files: Files, prefix: string, paths: string[], roots: string[] = []): (path: string) => string {
  const folders = [...paths.map((path) => dirname(path)), ...roots];
  let [top] = folders;
  while (folders.some((folder) => isOutside(top, folder)) && top !== dirname(top)) top = dirname(top);
  const moved = (path: string) => posix.join(prefix, portablePath(top, path));
  for (const path of paths) files.set(moved(path), readFileSync(path));
  return moved;
}

function isOutside(folder: string, path: string): boolean {
  const way = portablePath(folder, path);
  return way.split("/")[0] === ".." || isAbsolute(way);
}

/** The files are read-only, since a version never changes. */
export function writeTree(folder: string, files: Files): void {
  for (const [path, bytes] of files) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), bytes, { mode: 0o444, flush: true });
  }
}

/** The paths that only one side has, or that have other contents. */
export function differences(one: Files, other: Files): string[] {
  const isSame = (path: string) => other.has(path) && one.get(path)?.equals(other.get(path)!);
  return [...new Set([...one.keys(), ...other.keys()])].filter((path) => !isSame(path)).sort();
}
