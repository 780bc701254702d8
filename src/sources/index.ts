import type { z } from "zod";
import { commandSource } from "./command/spec.ts";
import { fileSource } from "./file/spec.ts";
import { httpSource } from "./http/spec.ts";
import { kafkaSource } from "./kafka/spec.ts";
import { kyveSource } from "./kyve/spec.ts";
import type { Source, SourceContext } from "./source.ts";

export const SOURCES = {
  kyve: kyveSource,
  file: fileSource,
  http: httpSource,
  command: commandSource,
  kafka: kafkaSource,
};

type SourceType = keyof typeof SOURCES;
export type SourceConfig = {
  [Type in SourceType]: { type: Type } & z.output<(typeof SOURCES)[Type]["options"]>;
}[SourceType];

export const openSource = (config: SourceConfig, context: SourceContext): Promise<Source> =>
  SOURCES[config.type].open(config as never, context);
