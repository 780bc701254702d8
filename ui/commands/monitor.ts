import { type Command, Option } from "commander";
import { action, engine, examples, type Invocation, onFullScreen } from "../command.ts";
import { EXIT } from "../exit-codes.ts";
import { interruptible } from "../interrupt.ts";
import { canAsk, canTakeOver, modeOf } from "../output/mode.ts";
import type { Outcome } from "../output/result.ts";
import { runWizard } from "./wizard.ts";

interface MonitorFlags {
  all?: boolean;
  orInit?: boolean;
}

export function addMonitor(program: Command): void {
  program
    .command("monitor")
    .summary("Watch the connections live, and run or pause them")
    .description(
      "Shows each connection live. It attaches to a running sync, and leaving does not stop that. " +
        "In a pipe or with --json, it prints what happens until it is stopped.",
    )
    .option("-a, --all", "all of your running syncs, whatever their configs (the default where there is no config)")
    .addOption(new Option("--or-init").hideHelp())
    .addHelpText("after", examples("dlt monitor", "dlt monitor --all", "dlt monitor --json"))
    .action(action(runMonitor));
}

/** On a terminal, `dlt` with no command is the monitor, or the wizard where there is no config. */
export function withDefaultCommand(args: string[]): string[] {
  const isBare =
    args.length === 0 ||
    (args[0] === "--config" ? args.length === 2 : args.length === 1 && args[0].startsWith("--config="));
  return isBare && canAsk(modeOf(false)) ? ["monitor", "--or-init", ...args] : args;
}

async function prepare({ all, config }: Invocation<MonitorFlags>["flags"]) {
  const [{ findConfig, readConfig }, views] = await Promise.all([engine(), import("../monitor/views.ts")]);
  return { ...views, config: !all && findConfig(config) ? readConfig(config) : undefined };
}

async function runMonitor({ flags, mode }: Invocation<MonitorFlags>): Promise<Outcome> {
  const outcome = await interruptible(async (signal): Promise<Outcome | undefined> => {
    if (!canTakeOver(mode)) {
      const { config, watchInLines } = await prepare(flags);
      await watchInLines(config, signal, mode);
      return { result: {} };
    }
    return onFullScreen(async (show) => {
      const { config, watchOnScreen } = await prepare(flags);
      if (!config && flags.orInit && !signal.aborted) return undefined;
      const { lines, wasLoading } = await watchOnScreen(config, signal, show);
      return { result: {}, lines, exitCode: wasLoading ? EXIT.interrupted : EXIT.done };
    });
  });
  return outcome ?? runWizard();
}
