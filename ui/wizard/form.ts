import type { NewEntry, Section } from "../../src/index.ts";

type Settings = Record<string, unknown>;

function put(settings: Settings, path: string[], value: unknown): void {
  const group = path.slice(0, -1).reduce((outer, key) => (outer[key] ??= {}) as Settings, settings);
  group[path.at(-1)!] = value;
}

/** One entry of the config, as the answers fill it in. */
export class Form {
  readonly section: Section;
  readonly type: string | undefined;
  name: string;
  /** Secrets that the config is to read from the environment. */
  readonly variables: { name: string; path: string[]; value: string }[] = [];
  readonly #settings: Settings = {};

  constructor(section: Section, name: string, type?: string) {
    this.section = section;
    this.name = name;
    this.type = type;
  }

  /** Nothing is set for an answer that was left out. */
  set(path: string[], value: unknown): void {
    if (value !== undefined && value !== "") put(this.#settings, path, value);
  }

  /** With its secrets in it, for trying it out. */
  get entry(): NewEntry {
    return { name: this.name, ...(this.type && { type: this.type }), ...structuredClone(this.#settings) };
  }

  /** As the config will have it. */
  get written(): NewEntry {
    const { entry } = this;
    for (const { name, path } of this.variables) put(entry, path, `\${${name}}`);
    return entry;
  }
}
