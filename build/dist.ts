// Builds dist/, which the npm package ships: Node does not run TypeScript under node_modules.
import { execSync } from "node:child_process";
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import manifest from "../package.json" with { type: "json" };
import { COMMON_OPTIONS, ROOT } from "./bundle.ts";

const DIST = join(ROOT, "dist");

/** Left outside, these would read NODE_ENV and DEV from the user's environment and start their development builds. */
const BUNDLED = ["ink", "react"];

rmSync(DIST, { recursive: true, force: true });
await build({
  ...COMMON_OPTIONS,
  entryPoints: { ...COMMON_OPTIONS.entryPoints, library: "src/library.ts" },
  outdir: DIST,
  external: [
    ...COMMON_OPTIONS.external,
    ...Object.keys(manifest.dependencies).filter((name) => !BUNDLED.includes(name)),
  ],
});
cpSync(join(ROOT, "build/npm"), DIST, { recursive: true });
execSync("tsc --project build/tsconfig.dist.json", { cwd: ROOT, stdio: ["ignore", 2, 2] });
