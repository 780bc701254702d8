import { z } from "zod";
import { protobufOptions } from "../../protobuf/options.ts";

/** The options of every source that reads a stream of protobuf frames. */
export const streamOptions = {
  ...protobufOptions,
  on_change: z
    .enum(["stop", "append"])
    .default("stop")
    .describe("What to do with an input that was edited after it was loaded: stop, or load it again as a new one")
    .meta({ advanced: true }),
};

export type StreamOptions = z.output<z.ZodObject<typeof streamOptions>>;

export const oneOrMore = (item: z.ZodType<string, string>) => z.union([item, z.array(item).min(1)]);
