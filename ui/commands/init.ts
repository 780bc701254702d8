import type { Command } from "commander";
import { action, engine, examples, type Invocation } from "../command.ts";
import { printable } from "../output/printable.ts";
import type { Outcome } from "../output/result.ts";

export function addInit(program: Command): void {
  program
    .command("init")
    .summary("Write a config to start from")
    .description("Writes dlt.yml, with KYVE's preset pools, a DuckDB destination and one connection.")
    .option("-y, --yes", "take the defaults without asking")
    .addHelpText("after", examples("dlt init -y", "dlt init -y --config /etc/dlt/dlt.yml"))
    .action(action(runInit));
}

async function runInit({ flags }: Invocation<object>): Promise<Outcome> {
  const { path, connection } = await (await engine()).initConfig(flags.config);
  const load = `dlt load -c ${connection} --to-bundle-id 0${flags.config ? ` --config "${flags.config}"` : ""}`;
  return { result: { path, connection }, lines: [`Wrote ${path}.`, `To load a first bundle: ${load}`].map(printable) };
}
