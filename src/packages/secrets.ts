import { replaceVariables } from "../config/expand.ts";
import type { Problem } from "../config/problem.ts";
import type { Entry } from "../config/sections.ts";
import { type Setting, settingsOf } from "./settings.ts";

/** Stands for a `${NAME}`. */
const VARIABLE = "\0";
const SECRET_NAME = String.raw`[\w-]*(?:password|passwd|pwd|secret|token|key|auth|authorization|credentials?|signature|sig|cookie)`;

/** The ways that URLs, connection strings and command lines spell a secret. Each captures the secret itself. */
const IN_URL = [
  // A database password is often written without its escapes.
  /^postgres\w*:\/\/[^:/@]*:(?!(?:\d+|\0)[/?,])(.+)@/gi,
  /:\/\/[^\s:/?#]*:([^\s/?#]+)@/g,
  new RegExp(`[?&]${SECRET_NAME}=([^&\\s'"]+)`, "gi"),
];
const IN_TEXT = [
  ...IN_URL,
  new RegExp(`(?:^|[\\s'"])${SECRET_NAME}\\s*(?:=|:(?!//))\\s*['"]?((?:(?:bearer|basic|token) )?[^\\s'"]+)`, "gi"),
  new RegExp(`(?:^|\\s)--${SECRET_NAME}\\s+['"]?([^\\s'"-]\\S*)`, "gi"),
  /(?:^|\s)(?:-u|--user)[\s=]+['"]?[^\s:]+:(\S+)/g,
];
const HARMLESS_HEADER = /^(accept(-.+)?|content-type|cache-control|user-agent)$/i;
const ADVICE = "holds a secret, which a package must not. Write ${NAME} in its place, and set NAME where you deploy.";

export function literalSecrets(entry: Entry): Problem[] {
  // In a command's list, a flag and its value are two items.
  const { run } = entry.settings;
  const settings = Array.isArray(run) ? { ...entry.settings, run: run.join(" ") } : entry.settings;
  return settingsOf({ ...entry, settings })
    .filter(isSecret)
    .map(({ path }) => ({ path, text: ADVICE }));
}

function isSecret({ path, value, shape }: Setting): boolean {
  const text = replaceVariables(value, () => VARIABLE);
  const spells = (patterns: RegExp[]) =>
    patterns.flatMap((pattern) => [...text.matchAll(pattern)]).some(([, secret]) => !secret.includes(VARIABLE));
  if (/^\w+:\/\//.test(text)) return spells(IN_URL);
  if (!shape.secret) return false;
  // These two only may hold a secret. Any other secret setting is one.
  if (path[2] === "run" || path[2] === "connection_url") return spells(IN_TEXT);
  return !text.includes(VARIABLE) && !HARMLESS_HEADER.test(String(path.at(-1)));
}
