import { parse } from "shell-quote";
import { expect, test, vi } from "vitest";
import { DltError } from "../../src/errors.ts";
import { createProgram } from "../../ui/program.ts";
import { scratch } from "../support/scratch.ts";
import { codeOf, PAGES } from "./pages.ts";

/** The arguments of each call of dlt in a script. Every variable is 1. */
function callsIn(script) {
  const lines = script.replaceAll("\\\n", " ").split("\n");
  const words = lines.flatMap((line) => [...parse(line, () => "1"), { op: ";" }]);
  const commands = [[]];
  for (const word of words) {
    if (typeof word === "string" || word.op === "glob") commands.at(-1).push(word.pattern ?? word);
    else commands.push([]);
  }
  return commands.flatMap((command) => {
    const [program, ...args] = command.slice(command.findIndex((word) => !/^(do|then|\$|\w+=.*)$/.test(word)));
    return /^(\.\/)?(build\/)?dlt$/.test(program) ? [args] : [];
  });
}

const treeOf = (command) => [command, ...command.commands.flatMap(treeOf)];

/** Parses as the program does, and runs nothing. Resolves to commander's complaint, if it has one. */
async function complaintAbout(args) {
  vi.stubEnv("DLT_HOME", scratch());
  const program = createProgram();
  for (const command of treeOf(program)) {
    command.configureOutput({ writeOut() {}, writeErr() {} });
    if (command.commands.length === 0) command.action(() => {});
  }
  try {
    // With no command, dlt chooses one.
    if (args.length > 0) await program.parseAsync(args, { from: "user" });
  } catch (error) {
    // --package looks its package up once the line has parsed.
    if (!(error instanceof DltError) && error.exitCode !== 0) return error.message;
  }
}

const CALLS = PAGES.flatMap((page) =>
  codeOf(page, "sh", "bash", "console")
    .flatMap(callsIn)
    .map((args) => [page, args.join(" "), args]),
);

test.each(CALLS)("%s: dlt %s", async (_page, _line, args) => {
  expect(await complaintAbout(args)).toBeUndefined();
});

test("calls are found in pipes and loops, and a wrong flag is noticed", async () => {
  const script = "cat a | dlt load - > b # dlt no\nfor i in 0 1; do A=b dlt load --shrad $i/4 & done";
  const calls = callsIn(script);
  expect(calls).toEqual([
    ["load", "-"],
    ["load", "--shrad", "1/4"],
  ]);
  expect(await complaintAbout(calls[1])).toContain("unknown option '--shrad'");
});
