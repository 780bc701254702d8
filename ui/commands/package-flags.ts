import { type Command, InvalidArgumentError, Option } from "commander";
import { engine } from "../command.ts";

export interface TargetFlags {
  target: "local" | "kubernetes";
  context?: string;
  namespace?: string;
  dryRun?: boolean;
}

export interface WaitFlags extends TargetFlags {
  /** In seconds. */
  timeout: number;
}

const KUBERNETES = "Options for --target kubernetes:";

/** What only packages need loads when one of their commands runs. */
export const packages = async () => (await engine()).openPackages();

export const kubernetesOption = (flags: string, description: string): Option =>
  new Option(flags, description).helpGroup(KUBERNETES);

export function countUpTo(most: number): (value: string) => number {
  return (value) => {
    if (/^[1-9]\d*$/.test(value) && Number(value) <= most) return Number(value);
    throw new InvalidArgumentError(`It must be a whole number from 1 to ${most}.`);
  };
}

export const withTarget = (command: Command): Command =>
  command
    .addOption(new Option("--target <name>", "where it runs").choices(["local", "kubernetes"]).default("local"))
    .addOption(kubernetesOption("--context <name>", "kubectl's context (default: its current one)"))
    .addOption(kubernetesOption("-n, --namespace <name>", "the namespace (default: the context's)"))
    .hook("preAction", refuseStrayFlags);

export const withDryRun = (command: Command): Command =>
  withTarget(command).addOption(kubernetesOption("--dry-run", "print what would be done, and change nothing"));

export const withWait = (command: Command): Command =>
  withDryRun(command).option("--timeout <seconds>", "how long a version has to come up", countUpTo(86_400), 180);

/** A --dry-run that the local target ignored would be a real run. */
function refuseStrayFlags(command: Command): void {
  const flags = command.opts();
  const stray = command.options.find(
    (option) => option.helpGroupHeading === KUBERNETES && flags[option.attributeName()] !== undefined,
  );
  if (stray && flags.target === "local") command.error(`error: ${stray.long} is only for --target kubernetes`);
}

/** Lets any command that reads a config read a package's pushed copy instead. */
export function addPackageFlag(program: Command): void {
  const description = "use a package's deployed version as the config";
  program.addOption(new Option("--package <name>", description).conflicts("config"));
  program.hook("preAction", async (_, command) => {
    const name = program.opts<{ package?: string }>().package;
    if (name === undefined) return;
    if (["init", "add", "remove"].includes(command.name())) {
      program.error("error: a pushed version never changes; edit the package's own folder");
    }
    program.setOptionValue("config", (await packages()).currentOf(name).config);
  });
}
