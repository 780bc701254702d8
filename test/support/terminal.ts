import { onTestFinished, vi } from "vitest";
import { emulate } from "./emulator.ts";
import { DLT_BIN, environment } from "./executable.ts";
import { scratch } from "./scratch.ts";

export const KEY = {
  enter: "\r",
  escape: "\x1b",
  tab: "\t",
  backspace: "\x7f",
  up: "\x1b[A",
  down: "\x1b[B",
  right: "\x1b[C",
  left: "\x1b[D",
  ctrlC: "\x03",
  ctrlD: "\x04",
};

/**
 * Runs dlt on a real pseudo-terminal, shown by an emulator. `shell` is a line for sh in which "$@" is the command, such
 * as `cat feed.pb | "$@"`. Screens need a build: Node cannot run .tsx from source. It is killed when the test ends.
 */
export function openTerminal(args, { cwd = scratch(), env = {}, columns = 80, rows = 24, shell = 'exec "$@"' } = {}) {
  const command = DLT_BIN.endsWith(".ts") ? [process.execPath, DLT_BIN] : [DLT_BIN];
  const options = { cwd, columns, rows, env: { ...environment(), ...env } };
  const { pty, emulator, exited, screen, history } = emulate("sh", ["-c", shell, "sh", ...command, ...args], options);

  let raw = "";
  let running = true;
  pty.onData((data) => (raw += data));
  pty.onExit(() => (running = false));
  onTestFinished(async () => {
    if (running) process.kill(-pty.pid, "SIGKILL");
    await exited;
    emulator.dispose();
  });

  return {
    pid: pty.pid,
    exited,
    screen,
    history,
    /** All that the program wrote, escape codes included. */
    raw: () => raw,
    cursorHidden: () => raw.lastIndexOf("\x1b[?25l") > raw.lastIndexOf("\x1b[?25h"),
    press: (keys) => pty.write(keys),
    resize(newColumns, newRows) {
      emulator.resize(newColumns, newRows);
      pty.resize(newColumns, newRows);
    },
    /** Resolves to the screen once it shows this text or pattern. */
    waitFor: (wanted) =>
      vi.waitFor(
        () => {
          const shown = screen();
          if (typeof wanted === "string" ? shown.includes(wanted) : wanted.test(shown)) return shown;
          throw new Error(`The screen never showed ${wanted}:\n${shown}`);
        },
        { timeout: 30_000, interval: 20 },
      ),
  };
}
