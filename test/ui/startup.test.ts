import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";

const LIST_MODULES = `data:text/javascript,import { registerHooks } from "node:module";
  registerHooks({ load: (url, context, next) => (console.error(url), next(url, context)) });`;

test.each(["version", "--help"])("%s loads neither the engine nor Ink", (command) => {
  const main = join(import.meta.dirname, "../../ui/main.ts");
  const { status, stderr } = spawnSync(process.execPath, ["--import", LIST_MODULES, main, command], {
    encoding: "utf8",
  });
  expect({ status, stderr }).toEqual({ status: 0, stderr: expect.stringContaining("/ui/program.ts") });
  expect(stderr).not.toMatch(/\/src\/index\.ts|\/node_modules\/(ink|react)\//);
});
