import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { generatedFiles } from "../../build/reference/main.ts";

test("the references and the schema are current", async () => {
  for (const { path, text } of await generatedFiles()) {
    expect.soft(readFileSync(path, "utf8"), `${path} is stale; run \`npm run docs\``).toBe(text);
  }
});
