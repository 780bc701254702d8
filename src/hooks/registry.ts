import { existsSync, realpathSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { DltError, messageOf, usageError } from "../errors.ts";
import { locateSyntaxError, ownModules } from "./modules.ts";
import { placeOf, placeOfCaller } from "./place.ts";
import type { Hook, HookModule } from "./types.ts";

const EVENT = "data.receive.pre";
const EXAMPLE = `export default ({ addHook }) => addHook("${EVENT}", ["TABLE"], (table, rows) => rows);`;

export interface AddedHook {
  tables: string[];
  hook: Hook;
  /** `FILE:LINE` of its `addHook`. */
  place: string;
}

const badHook = (place: string, problem: string, hint = `A hook file looks like this: ${EXAMPLE}`) =>
  usageError("bad_hook", `The hook at ${place} ${problem}`, hint);

/** Imports a file and calls its default export. */
export async function hooksOf(path: string): Promise<AddedHook[]> {
  if (!/\.(js|mjs|ts)$/.test(path)) throw badHook(path, "is not a .js, .mjs or .ts file.", "Rename it.");
  if (!existsSync(path)) throw badHook(path, "does not exist.", "Paths in `hooks` start at the config file's folder.");
  const url = pathToFileURL(realpathSync(path)).href;
  ownModules.add(url);
  const added: AddedHook[] = [];
  try {
    const { default: register } = (await import(url)) as { default?: HookModule };
    if (typeof register !== "function") throw badHook(path, "has no function as its default export.");
    await register({ addHook: (...given) => void added.push(checked(placeOfCaller() ?? path, ...given)) });
  } catch (error) {
    if (error instanceof DltError) throw error;
    if (error instanceof SyntaxError && !placeOf(error)) locateSyntaxError();
    throw badHook(placeOf(error) ?? path, `cannot be loaded: ${messageOf(error)}`, adviceFor(error));
  }
  if (added.length === 0) throw badHook(path, "never calls addHook.");
  return added;
}

function checked(place: string, event: unknown, tables: unknown, hook: unknown): AddedHook {
  if (event !== EVENT) throw badHook(place, `is for the event "${String(event)}". The only event is "${EVENT}".`);
  const names: unknown[] = [tables].flat();
  if (!names.every((name) => typeof name === "string")) throw badHook(place, "does not name its tables.");
  if (typeof hook !== "function") throw badHook(place, "gives addHook no function to call.");
  return { tables: names, hook: hook as Hook, place };
}

function adviceFor(error: unknown): string {
  const message = messageOf(error);
  if (message.includes("does not provide an export")) return "If that name is a type, import it with `import type`.";
  if (message.includes("Cannot find package")) return "Install it beside the hook. For types, use `import type`.";
  return "Correct the file and run again.";
}

/** Letter case does not count, and a table in a schema also goes by its bare name. */
export function isFor({ tables }: AddedHook, table: string): boolean {
  const plain = (name: string) => name.replaceAll('"', "").toLowerCase();
  const names = ["*", plain(table), plain(table).split(".").at(-1)];
  return tables.some((name) => names.includes(plain(name)));
}
