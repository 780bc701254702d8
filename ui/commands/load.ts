import { type Command, InvalidArgumentError, Option } from "commander";
import type { Listener } from "../../src/index.ts";
import { action, engine, examples, type Invocation, watchLoad, wholeNumber } from "../command.ts";
import { confirm } from "../confirm.ts";
import { chosenConnection, type ConnectionFlags, withConnectionFlags } from "../connection-flags.ts";
import { EXIT } from "../exit-codes.ts";
import { canAsk } from "../output/mode.ts";
import type { Outcome } from "../output/result.ts";

interface LoadFlags extends ConnectionFlags {
  yes?: boolean;
  force?: boolean;
  fromBundleId?: number;
  toBundleId?: number;
  shard?: { index: number; count: number };
}

function shardOf(value: string): LoadFlags["shard"] {
  const [, index, count] = /^(\d{1,9})\/(\d{1,9})$/.exec(value)?.map(Number) ?? [];
  if (index < count) return { index, count };
  throw new InvalidArgumentError("It must be I/N with I below N, as 0/4 to 3/4 are for four processes.");
}

export function addLoad(program: Command): void {
  withConnectionFlags(program.command("load"))
    .summary("Load what the table is missing")
    .description("Loads what the table is missing. It is safe to stop, and to run again.")
    .option("-y, --yes", "go ahead without asking")
    .option("-f, --force", "load again what is there, replacing its rows")
    .option("--from-bundle-id <id>", "the first KYVE bundle", wholeNumber)
    .option("--to-bundle-id <id>", "the last KYVE bundle, inclusive", wholeNumber)
    .option("--shard <i/n>", "load only part I of N, counted from 0, while other processes load the rest", shardOf)
    // kyve-dlt's switch for its telemetry, of which dlt has none.
    .addOption(new Option("--opt-out").hideHelp())
    .addHelpText(
      "after",
      examples(
        "dlt load feed.pb --proto feed.proto",
        "dlt load 'logs/*.pb.gz' --proto log.proto --to postgres://localhost/app",
        "cat feed.pb | dlt load - --proto feed.proto --rows entity --dedup id",
        "dlt load kyve:1 --schema height --to-bundle-id 9",
        "dlt load -c osmosis -y",
      ),
    )
    .action(action(runLoad));
}

export async function runLoad(invocation: Invocation<LoadFlags>): Promise<Outcome> {
  const { flags, mode } = invocation;
  const { force, fromBundleId, toBundleId, shard } = flags;
  const { describeLoad, load, usageError, runAlone, startThreadFor, withMetrics } = await engine();
  if (invocation.args.includes("-") && process.stdin.isTTY) {
    const hint = "Pipe the data in, as in `cat feed.pb | dlt load - --proto feed.proto`.";
    throw usageError("bad_usage", 'The input is "-", but standard input is a terminal.', hint);
  }
  const { connection, logLevel, config } = await chosenConnection(invocation);
  startThreadFor(connection);

  if (flags.connection !== undefined && !flags.yes && canAsk(mode)) {
    const { source, destination, table } = await describeLoad(connection);
    const question = `Load ${source} into ${table} (${destination})${force ? ", replacing its rows" : ""}?`;
    if (!(await confirm(question))) return { result: {}, lines: ["Nothing was loaded."], exitCode: EXIT.interrupted };
  }

  const outcome = await watchLoad({ mode, logLevel }, ({ signal, listener }) => {
    const pass = (listener: Listener) => load(connection, { force, fromBundleId, toBundleId, shard, signal, listener });
    if (!config) return pass(listener);
    const { name } = connection;
    return runAlone(
      { config: config.path, name, shard: shard && `${shard.index}/${shard.count}` },
      { signal, listener },
      () => withMetrics(config.prometheus, name, listener, pass),
    );
  });
  if (outcome.result.rejected > 0) {
    outcome.lines.push("To see why, run `dlt rejects list` with the same connection, or the same inputs and flags.");
  }
  return outcome;
}
