import { once } from "node:events";
import { EXIT } from "../exit-codes.ts";
import { printable } from "./printable.ts";

/** Prints lines that are printable already. */
export function print(lines: string[], stream: NodeJS.WriteStream = process.stdout): void {
  if (lines.length > 0) stream.write(`${lines.join("\n")}\n`);
}

export const printJson = (value: object): void => print([printable(JSON.stringify(value))]);

/** Prints, then waits for a slow reader, so that output of any length takes little memory. */
export async function printPaced(lines: string[]): Promise<void> {
  print(lines);
  if (process.stdout.writableNeedDrain) await once(process.stdout, "drain");
}

export async function flushOutput(): Promise<void> {
  for (const stream of [process.stdout, process.stderr]) await new Promise((done) => stream.write("", done));
}

/** A reader such as `head` may leave early, which is no fault. Any other lost output is. */
export function quitOnClosedPipe(): void {
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code === "EPIPE") process.exit();
    print([`Error: Cannot write to standard output: ${error.message}`], process.stderr);
    process.exit(EXIT.failed);
  });
  process.stderr.on("error", () => {});
}
