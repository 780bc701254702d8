import type { Command } from "commander";
import { action, engine, examples, type Invocation, repeated } from "../command.ts";
import { canAsk } from "../output/mode.ts";
import { printable } from "../output/printable.ts";
import type { Outcome } from "../output/result.ts";
import { checkNetwork, runWizard } from "./wizard.ts";

interface InitFlags {
  yes?: boolean;
  endpoint?: string;
  gateway?: string[];
}

export function addInit(program: Command): void {
  program
    .command("init")
    .summary("Set up a first load, step by step")
    .description(
      "Asks for a source, a destination and a schedule, writes dlt.yml and starts loading. " +
        "With -y or no terminal, it writes a config with KYVE's preset pools and a DuckDB destination.",
    )
    .option("-y, --yes", "take the defaults without asking")
    .option("--endpoint <url>", "the KYVE network's REST API (default: mainnet's)")
    .option("--gateway <url>", "where KYVE bundles are fetched; repeatable", repeated)
    .addHelpText(
      "after",
      examples("dlt init", "dlt init --endpoint http://localhost:1317", "dlt init -y --config /etc/dlt/dlt.yml"),
    )
    .action(action(runInit));
}

async function runInit({ flags, mode }: Invocation<InitFlags>): Promise<Outcome> {
  const { config, endpoint, gateway: gateways } = flags;
  if (!flags.yes && canAsk(mode)) return runWizard({ config, endpoint, gateways });
  await checkNetwork({ endpoint, gateways });
  const { path, connection } = await (await engine()).initConfig(config, { endpoint, gateways });
  const load = `dlt load -c ${connection} --to-bundle-id 0${config ? ` --config "${config}"` : ""}`;
  return { result: { path, connection }, lines: [`Wrote ${path}.`, `To load a first bundle: ${load}`].map(printable) };
}
