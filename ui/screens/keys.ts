import { emitKeypressEvents, type Key } from "node:readline";

/** Takes keys as they are pressed, and echoes none. Gives the way to stop. */
export function readKeys(press: (key: string) => void): () => void {
  const { stdin } = process;
  const onKey = (_: string, { ctrl, name }: Key) => press(ctrl ? `ctrl-${name}` : (name ?? ""));
  function stop(): void {
    process.off("exit", stop);
    stdin.off("keypress", onKey).setRawMode(false).pause();
  }
  emitKeypressEvents(stdin);
  stdin.setRawMode(true).on("keypress", onKey).resume();
  process.on("exit", stop);
  return stop;
}
