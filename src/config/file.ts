import { readFileSync } from "node:fs";
import {
  type Alias,
  type Document,
  isCollection,
  isMap,
  isNode,
  isScalar,
  LineCounter,
  parseDocument,
  visit,
  type YAMLError,
} from "yaml";
import { type DltError, messageOf, usageError } from "../errors.ts";
import { isMapping, type KeyPath, type Problem, settingName } from "./problem.ts";

// Every scalar but null is read as text, and the option decides its type. So `007` and `no` stay what was written.
const YAML_OPTIONS = { schema: "failsafe", customTags: ["null" as const], merge: true, logLevel: "error" as const };

// The parser's own messages quote the file, which may hold a password.
const SYNTAX_FAULTS: Partial<Record<YAMLError["code"], string>> = {
  BAD_DQ_ESCAPE: "a backslash in double quotes starts an escape; use single quotes",
  BAD_INDENT: "the indentation is uneven, or a bracket is not closed",
  BAD_SCALAR_START: "a value that starts with this character needs quotes",
  BLOCK_AS_IMPLICIT_KEY: 'the indentation is uneven, or a value with ": " in it needs quotes',
  DUPLICATE_KEY: "this key is given twice",
  MISSING_CHAR: "a closing quote, a colon, a comma or a dash is missing",
  MULTIPLE_DOCS: "a second document starts here",
  TAB_AS_INDENT: "a tab indents this line; use spaces",
};
const OTHER_FAULT = 'this is not valid YAML; a value with *, ${…}, brackets or ": " in it may need quotes';

/** A config's text, parsed, with the line of every setting. */
export class ConfigFile {
  readonly path: string;
  readonly text: string;
  readonly document: Document;
  readonly data: Record<string, unknown>;
  readonly #lines = new LineCounter();

  static read(path: string): ConfigFile {
    return new ConfigFile(path, readText(path));
  }

  constructor(path: string, text: string) {
    this.path = path;
    this.text = text;
    this.document = parseDocument(text.replace(/\r(?!\n)/g, "\n"), { ...YAML_OPTIONS, lineCounter: this.#lines });
    // Later syntax errors mostly follow from the first.
    const [fault] = this.document.errors;
    const pastedSpace = text.search(/(?<=(^|:|-) *)\u00A0/m);
    if (fault && pastedSpace >= 0) throw this.#errorAt(pastedSpace, "this line has a no-break space; use a plain one");
    const fence = text.search(/^\uFEFF?```/m);
    if (fault && fence >= 0) throw this.#errorAt(fence, "this line is a Markdown code fence; remove it");
    if (fault) throw this.#errorAt(fault.pos[0], SYNTAX_FAULTS[fault.code] ?? OTHER_FAULT);
    this.data = this.#toData();
  }

  /** Throws one error that lists all the problems, if there are any. */
  refuse(problems: Problem[]): void {
    if (problems.length === 0) return;
    const lines = problems
      .map(({ path, text }) => ({ line: this.#lines.linePos(this.#offsetOf(path)).line, path, text }))
      .toSorted((a, b) => a.line - b.line)
      .map(({ line, path, text }) => `${this.path}:${line || 1}: ${settingName(path)}: ${text}`);
    throw invalid([...new Set(lines)]);
  }

  #toData(): Record<string, unknown> {
    let data: unknown;
    try {
      data = this.document.toJS() ?? {};
    } catch {
      throw this.#errorAt(
        this.#looseAliasOffset(),
        "an alias or a merge (<<) fails; text that starts with * needs quotes",
      );
    }
    if (isMapping(data)) return data;
    throw this.#errorAt(0, "a config is YAML with the keys sources, destinations and connections");
  }

  #looseAliasOffset(): number {
    const aliases: Alias[] = [];
    visit(this.document, { Alias: (_, alias) => void aliases.push(alias) });
    return (aliases.find((alias) => !alias.resolve(this.document)) ?? aliases[0])?.range?.[0] ?? 0;
  }

  #errorAt(offset: number, text: string): DltError {
    return invalid([`${this.path}:${this.#lines.linePos(offset).line || 1}: ${text}.`]);
  }

  /** Where the setting is written, or else the nearest thing around it. */
  #offsetOf(path: KeyPath): number {
    if (path.length === 0) return 0;
    const parent = this.document.getIn(path.slice(0, -1), true);
    const key = path.at(-1);
    const node = isMap(parent)
      ? parent.items.find((pair) => isScalar(pair.key) && pair.key.value === key)?.key
      : isCollection(parent) && parent.get(key, true);
    return isNode(node) && node.range ? node.range[0] : this.#offsetOf(path.slice(0, -1));
  }
}

const invalid = (lines: string[]) =>
  usageError("invalid_config", lines.join("\n"), "Correct the config and run the command again.");

function readText(path: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(readFileSync(path));
  } catch (error) {
    if (error instanceof TypeError) throw invalid([`${path}: this is not UTF-8 text; save it as UTF-8.`]);
    const missing = (error as NodeJS.ErrnoException).code === "ENOENT";
    throw usageError(
      "no_config",
      missing ? `There is no config at ${path}.` : `Cannot read the config ${path}: ${messageOf(error)}.`,
      "Check the path, or run `dlt init` to write a config.",
    );
  }
}
