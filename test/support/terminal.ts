import { spawn } from "@lydell/node-pty";
import xterm from "@xterm/headless";
import { onTestFinished, vi } from "vitest";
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

/** Lines from `first` on, as a person would read them. */
function textOf(buffer, first) {
  const lines = [];
  for (let row = first; row < buffer.length; row++) lines.push(buffer.getLine(row).translateToString(true).trimEnd());
  return lines.join("\n").trimEnd();
}

/**
 * Runs dlt on a real pseudo-terminal, shown by an emulator. `shell` is a line for sh in which "$@" is the command, such
 * as `cat feed.pb | "$@"`. Screens need a build: Node cannot run .tsx from source. It is killed when the test ends.
 */
export function openTerminal(args, { cwd = scratch(), env = {}, columns = 80, rows = 24, shell = 'exec "$@"' } = {}) {
  const command = DLT_BIN.endsWith(".ts") ? [process.execPath, DLT_BIN] : [DLT_BIN];
  const size = { cols: columns, rows };
  const emulator = new xterm.Terminal({ ...size, allowProposedApi: true, scrollback: 10_000 });
  const pty = spawn("sh", ["-c", shell, "sh", ...command, ...args], {
    ...size,
    cwd,
    name: "xterm-256color",
    env: { ...environment(), ...env },
  });

  let raw = "";
  let running = true;
  pty.onData((data) => {
    raw += data;
    emulator.write(data);
  });
  const exited = new Promise((resolve) => {
    pty.onExit(({ exitCode, signal }) => {
      running = false;
      emulator.write("", () => resolve(signal ? 128 + signal : exitCode));
    });
  });
  onTestFinished(async () => {
    if (running) process.kill(-pty.pid, "SIGKILL");
    await exited;
    emulator.dispose();
  });

  const screen = () => textOf(emulator.buffer.active, emulator.buffer.active.baseY);
  return {
    pid: pty.pid,
    /** Resolves to the exit code as a shell would give it, once the last output is on the screen. */
    exited,
    screen,
    /** The scrollback and the screen. */
    history: () => textOf(emulator.buffer.active, 0),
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
