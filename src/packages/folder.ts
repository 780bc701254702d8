import { existsSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import inc from "semver/functions/inc.js";
import { type Document, isMap, stringify, YAMLMap } from "yaml";
import { initConfig } from "../config/init.ts";
import { CONFIG, isName, MANIFEST, type Manifest, NAME_RULE, readManifest } from "../config/manifest.ts";
import { quoted } from "../config/problem.ts";
import { writeConfig } from "../config/write.ts";
import { usageError } from "../errors.ts";
import { portablePath } from "./tree.ts";

const FIRST_VERSION = "0.1.0";

/** Makes a folder a package. A config that it already has stays as it is. */
export async function initPackage(directory: string, chosenName?: string) {
  const folder = resolve(directory);
  const name = chosenName ?? basename(folder);
  if (!isName(name)) {
    throw usageError("invalid_name", `The name ${quoted(name)} ${NAME_RULE}.`, "Choose another with --name.");
  }
  const path = join(folder, MANIFEST);
  await writeConfig(path, () => {
    if (existsSync(path)) throw usageError("package_exists", `${path} already exists.`, "Choose another folder.");
    return stringify({ name, version: FIRST_VERSION, entrypoints: {} });
  });
  if (!existsSync(join(folder, CONFIG))) await initConfig(join(folder, CONFIG));
  return { name, version: FIRST_VERSION, folder };
}

/** `path` starts at the package's folder, or else at the working folder. A name that is there gets the new path. */
export async function addEntrypoint(directory: string, name: string, path: string) {
  const folder = resolve(directory);
  if (!isName(name)) throw usageError("invalid_name", `The name ${quoted(name)} ${NAME_RULE}.`, "Choose another.");
  readManifest(folder);
  const file = [resolve(folder, path), resolve(path)].find((each) => existsSync(each) && statSync(each).isFile());
  if (!file || !/\.(js|mjs|ts)$/.test(file)) {
    const message = `There is no .js, .mjs or .ts file at ${resolve(folder, path)}.`;
    throw usageError("bad_entrypoint", message, "Write the hook first. Its path starts at the package's folder.");
  }
  const written = portablePath(folder, file);
  const manifest = await editManifest(folder, (document) => {
    const old = document.get("entrypoints");
    const entrypoints = isMap(old) ? old : new YAMLMap();
    entrypoints.flow = false;
    entrypoints.set(name, written);
    document.set("entrypoints", entrypoints);
  });
  return { name: manifest.name, entrypoint: name, path: written };
}

export async function checkpoint(directory: string, bump: "patch" | "minor" | "major") {
  const { name, version } = await editManifest(resolve(directory), (document, manifest) =>
    document.set("version", inc(manifest.version, bump)),
  );
  return { name, version };
}

async function editManifest(folder: string, edit: (document: Document, manifest: Manifest) => void) {
  // A package that is missing must not get a folder made for it.
  readManifest(folder);
  await writeConfig(join(folder, MANIFEST), () => {
    const manifest = readManifest(folder);
    edit(manifest.file.document, manifest);
    return manifest.file.document.toString();
  });
  return readManifest(folder);
}
