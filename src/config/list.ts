import { fromText } from "./check.ts";
import { ConfigFile } from "./file.ts";
import { requireConfig } from "./lookup.ts";
import { entriesOf, type Entry, layoutProblems, optionsOf, type Section } from "./sections.ts";
import { shapeOf, transform } from "./shape.ts";

export type ListedEntry = { name: string; type?: string } & Record<string, unknown>;

const MASK = "***";

/** A URL that leaves no doubt about where its host is. */
const CLEAR_URL =
  /^(?<scheme>[a-z]+:\/\/)(?<user>[^@/?#]*@)?(?<host>[\w.:,[\]-]*)(?<path>\/[^@?#]*)?(?<rest>[?#][^@]*)?$/i;

/** A section's entries as they are written, with secrets masked and `${NAME}` left unread. */
export function listEntries(path: string | undefined, section: Section): ListedEntry[] {
  const file = ConfigFile.read(requireConfig(path));
  file.refuse(layoutProblems(file));
  return entriesOf(file, section).map((entry) => ({ ...maskedSettings(entry), name: entry.name, type: entry.type }));
}

/** Of a type that dlt lacks, there is no telling what is secret. */
export function maskedSettings(entry: Pick<Entry, "section" | "type" | "settings">): object {
  const options = optionsOf(entry);
  if (!options) return {};
  return transform(entry.settings, shapeOf(options), (value, shape) => {
    if (typeof value !== "string" || /^(\$\{\w+\})?$/.test(value)) return value;
    return shape.secret || value.includes("://") ? masked(value, shape.secret) : fromText(value, shape);
  }) as object;
}

function masked(text: string, isSecret = false): string {
  const parts = CLEAR_URL.exec(text)?.groups;
  if (!parts) return MASK;
  const { scheme, user, host, path = "", rest } = parts;
  // A web address may have a token in its path; a database's path is its name.
  const shownPath = isSecret && /^http/i.test(scheme) && path.length > 1 ? `/${MASK}` : path;
  return `${scheme}${user ? `${MASK}@` : ""}${host}${shownPath}${rest ? `?${MASK}` : ""}`;
}
