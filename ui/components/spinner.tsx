import { spinner } from "./gauges.ts";
import { Tint } from "./tint.tsx";

export function Spinner({ now }: { now: number }) {
  return <Tint>{spinner(now)}</Tint>;
}
