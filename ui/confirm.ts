import { printable } from "./output/printable.ts";

/** Asks on the terminal. Only y or Y agrees; Ctrl-C and Ctrl-D decline. */
export async function confirm(question: string): Promise<boolean> {
  const { createInterface } = await import("node:readline/promises");
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  try {
    return /^y$/i.test((await terminal.question(`${printable(question)} [y/N] `)).trim());
  } catch {
    process.stdout.write("\n");
    return false;
  } finally {
    terminal.close();
  }
}
