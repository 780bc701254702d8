import type { ConfigFile } from "../config/file.ts";
import type { KeyPath, Problem } from "../config/problem.ts";
import { type Entry, optionsOf } from "../config/sections.ts";
import { type Shape, shapeOf, transform } from "../config/shape.ts";

/** Where a pod has the keys of its Secret as files. */
export const SECRET_MOUNT = "/run/secrets/dlt";

export interface Setting {
  path: KeyPath;
  /** As it was written, with `${NAME}` unread. */
  value: string;
  shape: Shape;
}

/** Every single value in an entry, with what its spec says of it. */
export function settingsOf(entry: Entry): Setting[] {
  const options = optionsOf(entry);
  const settings: Setting[] = [];
  transform(entry.settings, options ? shapeOf(options) : {}, (value, shape, path) => {
    if (typeof value === "string" && value !== "") settings.push({ path: [...entry.at, ...path], value, shape });
    return value;
  });
  return settings;
}

/** The settings that tie entries to this machine: the paths of data, and programs to run. */
export function tiesToMachine(entries: Entry[]): Problem[] {
  return entries.flatMap((entry) => {
    if (entry.type === "command") return { path: [...entry.at, "run"], text: "runs a program on this machine." };
    const paths = settingsOf(entry).filter(
      ({ path, value, shape }) => shape.path === true && (path[2] === "path" || !value.startsWith(`${SECRET_MOUNT}/`)),
    );
    const text = entry.type === "duckdb" ? "is a DuckDB file on this machine." : "is a path on this machine.";
    return paths.map(({ path }) => ({ path, text }));
  });
}

export function refuseTies(file: ConfigFile, entries: Entry[]): void {
  file.refuse(tiesToMachine(entries).map(({ path, text }) => ({ path, text: `${text} A pod cannot reach it.` })));
}
