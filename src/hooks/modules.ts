import { existsSync, readFileSync } from "node:fs";
import { registerHooks, stripTypeScriptTypes } from "node:module";
import { fileURLToPath } from "node:url";
import { messageOf, usageError } from "../errors.ts";

export const SCRIPT = /\.[cm]?[jt]s$/;
const MODULE_SYNTAX = /^\s*(import\s*[\w{*"']|export\s*[{*]|export\s+\w)/m;

/** The URLs of the hook files, and of what they import by path. */
export const ownModules = new Set<string>();

/** Makes this thread read the user's own modules alike, whatever a package.json near them says. */
export function takeOverOwnModules(): void {
  registerHooks({
    resolve(specifier, context, next) {
      if (!ownModules.has(context.parentURL ?? "") || !/^\.{0,2}\//.test(specifier)) return next(specifier, context);
      const resolved = next(specifier + missingExtension(new URL(specifier, context.parentURL)), context);
      ownModules.add(resolved.url);
      return resolved;
    },
    load(url, context, next) {
      const source = ownModules.has(url) && SCRIPT.test(url) ? moduleSource(fileURLToPath(url)) : undefined;
      return source === undefined ? next(url, context) : { source, format: "module", shortCircuit: true };
    },
  });
}

export const missingExtension = (url: URL): string =>
  ["", ".ts", ".js", ".mjs"].find((extension) => existsSync(fileURLToPath(url) + extension)) ?? "";

/** Undefined for CommonJS, which is left to Node. */
function moduleSource(path: string): string | undefined {
  const text = readFileSync(path, "utf8");
  if (/\b(module\.exports|exports\.\w+)\s*=/.test(text) && !MODULE_SYNTAX.test(text)) return undefined;
  return path.endsWith("ts") ? stripped(text, path) : text;
}

/** Types become spaces, so lines and columns stay where they were. */
function stripped(text: string, path: string): string {
  try {
    return stripTypeScriptTypes(text);
  } catch (error) {
    const { code, stack = "" } = error as NodeJS.ErrnoException;
    const [line = ""] = /:\d+$/m.exec(stack) ?? [];
    throw usageError(
      "bad_hook",
      `The hook at ${path}${line} cannot be loaded: ${messageOf(error)}.`,
      code === "ERR_UNSUPPORTED_TYPESCRIPT_SYNTAX"
        ? "Types are removed, not compiled. Do without enums, namespaces and parameter properties, or compile to .js."
        : "Correct the file and run again.",
    );
  }
}

/** Node does not say where a module's syntax is wrong, so this finds out by parsing each one again. */
export function locateSyntaxError(): void {
  for (const path of [...ownModules].filter((url) => SCRIPT.test(url)).map((url) => fileURLToPath(url))) {
    stripped(readFileSync(path, "utf8"), path);
  }
}
