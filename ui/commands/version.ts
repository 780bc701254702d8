import type { Command } from "commander";
import { action } from "../command.ts";

const version = process.env.DLT_VERSION ?? "development";
const commit = process.env.DLT_COMMIT ?? "unknown";
const lines = ["dlt", `Version: ${version}`, `Commit: ${commit}`];

export function addVersion(program: Command): void {
  program
    .version(lines.join("\n"), "--version", "print the version")
    .command("version")
    .description("Print the version and the commit that it was built from")
    .action(action(() => ({ result: { version, commit }, lines })));
}
