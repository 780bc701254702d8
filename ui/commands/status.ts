import type { Command } from "commander";
import { action, commaList, engine, examples, type Invocation } from "../command.ts";
import type { Outcome } from "../output/result.ts";

export function addStatus(program: Command): void {
  program
    .command("status")
    .summary("Show how each connection stands")
    .description("Shows each connection's position, lag, gaps, rejects and last error. It writes nothing.")
    .option("-c, --connection <names>", "only these connections, joined by commas", commaList)
    .addHelpText("after", examples("dlt status", "dlt status -c osmosis --json"))
    .action(action(runStatus));
}

async function runStatus({ flags }: Invocation<{ connection?: string[] }>): Promise<Outcome> {
  const { readConfig, statusOf } = await engine();
  const { statusFields, statusLines } = await import("../output/status.ts");
  const config = readConfig(flags.config);
  const names = flags.connection ?? config.connectionNames;
  // Asking for a connection that is not there throws the error that suggests the nearest.
  for (const name of names) if (!config.connectionNames.includes(name)) config.connection(name);
  const statuses = await statusOf(config, names);
  return { result: { connections: statuses.map(statusFields) }, lines: statusLines(statuses, Date.now()) };
}
