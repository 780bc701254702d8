import { existsSync } from "node:fs";
import { usageError } from "../errors.ts";
import { ownConfigPath } from "./lookup.ts";
import { PRESETS } from "./presets.ts";
import { writeConfig } from "./write.ts";

const sources = PRESETS.map(
  ({ name, pool_id, schema }) => `  - { name: ${name}, pool_id: ${pool_id}, schema: ${schema} }`,
);
const FIRST = PRESETS[0].name;

const TEMPLATE = `# \${NAME} reads the environment. Relative paths start at this file.
log_level: info # or debug, or none

prometheus:
  enabled: false
  port: 2112

# KYVE mainnet pools. For protobuf files and URLs, see \`dlt sources add --help\`.
sources:
${sources.join("\n")}

destinations:
  - name: local
    type: duckdb
    path: dlt.duckdb
  # - name: postgres
  #   type: postgres
  #   connection_url: \${DATABASE_URL}

connections:
  - name: ${FIRST}
    source: ${FIRST}
    destination: local
    table: ${FIRST}
    cron: "30 * * * *" # for \`dlt sync\`: at half past every hour
`;

/** Writes a working config. Resolves to its path and the name of its one connection. */
export async function initConfig(path?: string): Promise<{ path: string; connection: string }> {
  const target = ownConfigPath(path);
  await writeConfig(target, () => {
    if (!existsSync(target)) return TEMPLATE;
    const hint = "Add to it with `dlt sources add`, or name another file with --config.";
    throw usageError("config_exists", `${target} already exists.`, hint);
  });
  return { path: target, connection: FIRST };
}
