import { type Command, InvalidArgumentError } from "commander";
import { type Mode, modeOf } from "./output/mode.ts";
import { type Outcome, printOutcome } from "./output/result.ts";

/** What a command is run with. `flags` has the global ones too. */
export interface Invocation<Flags> {
  args: string[];
  flags: Flags & { config?: string };
  mode: Mode;
}

/**
 * Makes a commander action. `run` returns how it went, or nothing when it has printed all there is to say.
 * What it throws becomes a message and an exit code.
 */
export function action<Flags>(run: (invocation: Invocation<Flags>) => Promise<Outcome | void> | Outcome) {
  return async function (this: Command): Promise<void> {
    const flags = this.optsWithGlobals<Flags & { config?: string; json?: boolean }>();
    const json = flags.json === true;
    const outcome = await run({ args: this.args, flags, mode: modeOf(json) });
    if (outcome) process.exitCode = printOutcome(outcome, json);
  };
}

/** The engine takes a while to load, and `version` and --help do without it. */
export const engine = () => import("../src/index.ts");

/** The views of a load need the engine too. */
export const watchLoad: typeof import("./watch.ts").watchLoad = async (...given) =>
  (await import("./watch.ts")).watchLoad(...given);

/** Ink takes as long to load as the engine. */
export const onFullScreen: typeof import("./screens/full.tsx").onFullScreen = async (work) =>
  (await import("./screens/full.tsx")).onFullScreen(work);

export const examples = (...lines: string[]): string => `\nExamples:\n${lines.map((line) => `  ${line}`).join("\n")}`;

/** Parses a flag that may be given several times. */
export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** Parses a flag whose values may also be joined by commas. */
export const commaList = (value: string, earlier: string[] = []): string[] => [
  ...earlier,
  ...value.split(",").map((item) => item.trim()),
];

export function wholeNumber(value: string): number {
  if (!/^\d{1,15}$/.test(value)) throw new InvalidArgumentError("It must be a whole number, 0 or more.");
  return Number(value);
}
