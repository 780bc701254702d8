import { type Command, Option } from "commander";
import type { DestinationConfig, QueryResult } from "../../src/index.ts";
import { action, engine, examples, type Invocation } from "../command.ts";
import { EXIT } from "../exit-codes.ts";
import { interruptible } from "../interrupt.ts";
import { printCsv, printJsonRows } from "../query/export.ts";

interface QueryFlags {
  connection?: string;
  to?: string;
  chart?: boolean;
  csv?: boolean;
}

export function addQuery(program: Command): void {
  program
    .command("query")
    .summary("Run read-only SQL, as a table or a chart")
    .description("Runs read-only SQL: by default on the config's only destination, or else on dlt.duckdb.")
    .argument("<sql>", "one statement, in quotes")
    .option("-c, --connection <name>", "query this connection's destination")
    .addOption(new Option("--to <url|file>", "a Postgres URL or a DuckDB file").conflicts("connection"))
    .addOption(new Option("--chart", "draw bars for categories, or a line for times").conflicts("csv"))
    .option("--csv", "print CSV with a header")
    .addHelpText(
      "after",
      examples(
        'dlt query "select * from crime limit 5"',
        'dlt query --chart "select borough, count(*) from crime group by 1"',
        'dlt query -c osmosis --csv "select * from osmosis" > osmosis.csv',
      ),
    )
    .action(action(runQuery));
}

async function runQuery(invocation: Invocation<QueryFlags>): Promise<void> {
  const { readerOf } = await engine();
  const printer = await printerFor(invocation);
  const destination = await chosenDestination(invocation);
  const reader = await readerOf(destination);
  await interruptible(async (signal) => {
    // A reader such as `head` may leave early, which is no interruption.
    process.exitCode = EXIT.done;
    await reader.query(destination, invocation.args[0], printer, signal).catch((error: unknown) => {
      // Rows that are still on their way to a slow reader are not waited for.
      if (signal.aborted) process.exit(EXIT.interrupted);
      throw error;
    });
  });
}

async function printerFor({ flags, mode }: Invocation<QueryFlags>): Promise<(result: QueryResult) => Promise<void>> {
  if (mode === "json") return printJsonRows;
  if (flags.csv) return printCsv;
  // These measure text, with tables that take a while to load.
  return flags.chart ? (await import("../query/chart.ts")).printChart : (await import("../query/rows.ts")).printTable;
}

async function chosenDestination({ flags }: Invocation<QueryFlags>): Promise<DestinationConfig> {
  const { destinationOf, findConfig, readConfig } = await engine();
  if (flags.connection !== undefined) return readConfig(flags.config).connection(flags.connection).destination;
  if (flags.to !== undefined || !findConfig(flags.config)) return destinationOf(flags.to);
  return readConfig(flags.config).onlyDestination() ?? destinationOf();
}
