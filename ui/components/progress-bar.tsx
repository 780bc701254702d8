import { Tint } from "./tint.tsx";

/** The two parts differ in weight as well as colour. */
export function ProgressBar({ fraction, width }: { fraction: number; width: number }) {
  const filled = Math.floor(fraction * width);
  return (
    <Tint>
      <Tint color="cyan">{"━".repeat(filled)}</Tint>
      <Tint dimColor>{"─".repeat(width - filled)}</Tint>
    </Tint>
  );
}
