import { Tint } from "./tint.tsx";

/** Lines that are printable already, a row each. */
export function Lines({ lines }: { lines: string[] }) {
  return lines.map((line, index) => <Tint key={index}>{line || " "}</Tint>);
}
