// Writes the files that are made from the specs and the command tree.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { format, resolveConfig } from "prettier";
import { commandReference } from "./commands.ts";
import { configReference } from "./config.ts";
import { configSchema } from "./schema.ts";

const GENERATORS = {
  "dlt.schema.json": () => JSON.stringify(configSchema()),
  "docs/reference/config.md": configReference,
  "docs/reference/commands.md": commandReference,
};

export const generatedFiles = (): Promise<{ path: string; text: string }[]> =>
  Promise.all(
    Object.entries(GENERATORS).map(async ([name, generate]) => {
      const path = join(import.meta.dirname, "../..", name);
      return { path, text: await format(await generate(), { ...(await resolveConfig(path)), filepath: path }) };
    }),
  );

if (import.meta.main) for (const { path, text } of await generatedFiles()) writeFileSync(path, text);
