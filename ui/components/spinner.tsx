import { Tint } from "./tint.tsx";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";

/** Turns with the screen's clock, so it causes no renders of its own. */
export function Spinner({ now }: { now: number }) {
  return <Tint color="cyan">{FRAMES[Math.floor(now / 125) % FRAMES.length]}</Tint>;
}
