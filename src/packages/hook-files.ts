import { readFileSync, realpathSync, statSync } from "node:fs";
import { isBuiltin } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";
import { init, parse } from "es-module-lexer";
import { usageError } from "../errors.ts";
import { missingExtension, SCRIPT } from "../hooks/modules.ts";

const HINT =
  "A package takes in what hooks import by a relative path. Bundle anything else into the hook, as esbuild does.";

/** The real paths of hook files and of all that they import, however indirectly. */
export async function withImports(hooks: string[]): Promise<string[]> {
  await init();
  const files = new Set(hooks.map((path) => realpathSync(path)));
  for (const file of files) {
    if (SCRIPT.test(file)) for (const imported of importsOf(file)) files.add(imported);
  }
  return [...files];
}

function importsOf(file: string): string[] {
  const text = readFileSync(file, "utf8");
  return parse(text)[0].flatMap((found) => {
    if (found.type === "import-meta") return [];
    const isDynamic = found.type === "dynamic";
    if (isDynamic ? found.probablyTypeOnly : found.typeOnly) return [];
    const refusal = (problem: string) => {
      const line = text.slice(0, found.start).split("\n").length;
      return usageError("bad_hook", `The hook at ${file}:${line} imports ${problem}.`, HINT);
    };
    const { specifier } = found;
    if (!specifier || (isDynamic && found.glob)) throw refusal("a name that is known only when it runs");
    if (isBuiltin(specifier)) return [];
    if (!/^\.\.?\//.test(specifier)) throw refusal(`"${specifier}", which is not a relative path`);
    const url = new URL(specifier, pathToFileURL(file));
    const path = fileURLToPath(url) + missingExtension(url);
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) throw refusal(`${path}, which is not a file`);
    return realpathSync(path);
  });
}
