import type { Command } from "commander";
import type { ListedEntry, Network, Section } from "../../src/index.ts";
import { action, engine, examples, type Invocation } from "../command.ts";
import { addEntryFlags, entryOf } from "../entry-flags.ts";
import { canAsk } from "../output/mode.ts";
import { printable } from "../output/printable.ts";
import type { Outcome } from "../output/result.ts";

type Call = Invocation<Record<string, unknown>>;

const EXAMPLES: Record<Section, string[]> = {
  sources: [
    "dlt sources add noble --pool-id 7 --schema height",
    "dlt sources add feed --path 'data/*.pb' --proto feed.proto --columns id=int64",
  ],
  destinations: [
    "dlt destinations add local --path data.duckdb",
    "dlt destinations add pg --connection-url '${DATABASE_URL}'",
  ],
  connections: ["dlt connections add feed --source feed --destination pg --cron '*/5 * * * *'"],
};
const SECTIONS = Object.keys(EXAMPLES) as Section[];

export const sectionOf = (group: Command | null) => SECTIONS.find((section) => section === group?.name());

/** The flags of `add` come from the engine's specs, which load only once its group is chosen. */
export async function prepareGroup(group: Command): Promise<void> {
  const section = sectionOf(group);
  const add = group.commands.find((command) => command.name() === "add");
  if (section && add) await addEntryFlags(add, section);
}

export function addEntries(program: Command): void {
  program.hook("preSubcommand", (_, group) => prepareGroup(group));
  for (const section of SECTIONS) {
    const noun = section.slice(0, -1);
    const group = program.command(section).alias(section[0]).description(`Add, remove or list the config's ${section}`);
    group
      .command("add [name]")
      .description(`Add a ${noun} to the config: by flags, or with none, by questions`)
      .addHelpText("after", examples(`dlt ${section} add`, ...EXAMPLES[section]))
      .action(action((call: Call) => runAdd(section, call)));
    group
      .command("remove <name>")
      .description(`Remove a ${noun} from the config. Loaded data stays`)
      .action(action((call: Call) => runRemove(section, call)));
    group
      .command("list")
      .description(`List the ${section}, with secrets masked`)
      .action(action((call: Call) => runList(section, call)));
  }
}

async function runAdd(section: Section, { args: [name], flags, mode }: Call): Promise<Outcome> {
  const { addEntry, usageError } = await engine();
  // Where the pools are does not say which one, so these two flags leave the questions to be asked.
  const { config, endpoint, gateways, ...others } = flags as Call["flags"] & Network;
  if (canAsk(mode) && Object.keys(others).length === 0) {
    const { runAddWizard } = await import("./wizard.ts");
    return runAddWizard(section, { config, name, endpoint, gateways });
  }
  if (name === undefined) {
    throw usageError("bad_usage", "The new entry has no name.", `Give one, as in \`${EXAMPLES[section][0]}\`.`);
  }
  const { entry, nameOf } = await entryOf(section, name, flags);
  const path = await addEntry(config, section, entry, nameOf);
  return { result: { path, name }, lines: [printable(`Added ${name} to the ${section} in ${path}.`)] };
}

async function runRemove(section: Section, { args: [name], flags }: Call): Promise<Outcome> {
  const path = await (await engine()).removeEntry(flags.config, section, name);
  return { result: { path, name }, lines: [printable(`Removed ${name} from the ${section} in ${path}.`)] };
}

async function runList(section: Section, { flags }: Call): Promise<Outcome> {
  const entries = (await engine()).listEntries(flags.config, section);
  const none = `There are no ${section}. Add one with \`dlt ${section} add\`.`;
  return { result: { [section]: entries }, lines: entries.length > 0 ? linesOf(entries).map(printable) : [none] };
}

function linesOf(entries: ListedEntry[]): string[] {
  const nameWidth = Math.max(...entries.map(({ name }) => name.length));
  const typeWidth = Math.max(...entries.map(({ type = "" }) => type.length));
  return entries.map(({ name, type = "", ...settings }) =>
    [name.padEnd(nameWidth), type.padEnd(typeWidth), ...pairsOf(settings)].filter(Boolean).join("  ").trimEnd(),
  );
}

function pairsOf(settings: object, prefix = ""): string[] {
  return Object.entries(settings).flatMap(([key, value]) => {
    if (value === null || value === "") return [];
    if (typeof value === "object" && !Array.isArray(value)) return pairsOf(value, `${prefix}${key}.`);
    return `${prefix}${key}=${typeof value === "string" && !/\s/.test(value) ? value : JSON.stringify(value)}`;
  });
}
