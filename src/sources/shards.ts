import { usageError } from "../errors.ts";
import type { SourceConfig } from "./index.ts";

/** Shards share out whole inputs by name, so all but one would drop a stream that has none. */
export function checkShardable(source: SourceConfig): void {
  const isStdin = source.type === "file" && [source.path].flat().includes("-");
  if (!isStdin && source.type !== "command") return;
  throw usageError(
    "bad_shard",
    `${isStdin ? "Standard input" : "A command's output"} cannot be split into shards.`,
    "Leave out --shard, or save the data as several files.",
  );
}
