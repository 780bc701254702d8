import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import valid from "semver/functions/valid.js";
import { z } from "zod";
import { checkValues, unknownKeys } from "./check.ts";
import { usageError } from "../errors.ts";
import { ConfigFile } from "./file.ts";

export const MANIFEST = "manifest.yaml";
export const CONFIG = "dlt.yml";

/** Names and versions become the names of folders. */
export const isName = (text: string): boolean => /^[a-z\d][\w.-]{0,63}$/i.test(text);
export const isVersion = (text: string): boolean => valid(text) === text;
export const NAME_RULE = "must start with a letter or a digit, and have only those, _, . and -";

const manifestOptions = z.object({
  name: z.string().refine(isName, NAME_RULE),
  version: z.string().refine(isVersion, "must be a version such as 1.2.0 or 1.2.0-rc.1"),
  entrypoints: z.record(z.string(), z.string().min(1).meta({ path: true })).default({}),
});

/** The paths of `entrypoints` are absolute. */
export type Manifest = z.output<typeof manifestOptions> & { file: ConfigFile };

export function readManifest(folder: string): Manifest {
  const path = join(folder, MANIFEST);
  if (!existsSync(path)) {
    throw usageError("no_package", `${folder} has no ${MANIFEST}.`, "Make it a package with `dlt package init DIR`.");
  }
  const file = ConfigFile.read(path);
  const problems = unknownKeys(file.data, manifestOptions, [], []);
  const values = checkValues(file.data, manifestOptions, { at: [], directory: folder, expands: false, problems });
  file.refuse(problems);
  return { ...values!, file };
}

/** The manifest of the package whose config this is, if it is one's. */
export function manifestBeside(config: string): Manifest | undefined {
  const path = join(dirname(config), MANIFEST);
  if (basename(config) !== CONFIG || !existsSync(path)) return undefined;
  // Other programs have files of that name too.
  return /\bentrypoints\b/.test(readFileSync(path, "utf8")) ? readManifest(dirname(config)) : undefined;
}

/** A package's entrypoints run wherever its config is used, so that trying it loads the rows that deploying would. */
export const withEntrypoints = (config: string, hooks: string[] = []): string[] => {
  const entrypoints = Object.values(manifestBeside(config)?.entrypoints ?? {});
  return [...hooks, ...entrypoints.filter((path) => !hooks.includes(path))];
};
