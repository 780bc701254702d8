import { spawn } from "@lydell/node-pty";
import xterm from "@xterm/headless";

/** Lines from `first` on, as a person would read them. */
function textOf(buffer, first) {
  const lines = [];
  for (let row = first; row < buffer.length; row++) lines.push(buffer.getLine(row).translateToString(true).trimEnd());
  return lines.join("\n").trimEnd();
}

/** Runs a program on a real pseudo-terminal, shown by an emulator. */
export function emulate(program, args, { cwd, env, columns = 80, rows = 24 }) {
  const size = { cols: columns, rows };
  const emulator = new xterm.Terminal({ ...size, allowProposedApi: true, scrollback: 10_000 });
  const pty = spawn(program, args, { ...size, cwd, env, name: "xterm-256color" });
  pty.onData((data) => emulator.write(data));
  return {
    pty,
    emulator,
    /** Resolves to the exit code as a shell would give it, once the last output is on the screen. */
    exited: new Promise((resolve) => {
      pty.onExit(({ exitCode, signal }) => emulator.write("", () => resolve(signal ? 128 + signal : exitCode)));
    }),
    screen: () => textOf(emulator.buffer.active, emulator.buffer.active.baseY),
    /** The scrollback and the screen. */
    history: () => textOf(emulator.buffer.active, 0),
  };
}
