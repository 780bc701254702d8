import { existsSync } from "node:fs";
import { usageError } from "../errors.ts";
import { ownConfigPath } from "./lookup.ts";
import { PRESETS } from "./presets.ts";
import { writeConfig } from "./write.ts";

/** Where KYVE's pools and bundles are, when that is not mainnet's public servers. */
export interface Network {
  endpoint?: string;
  gateways?: string[];
}

function sourceLines(network: Network): string[] {
  const more = Object.entries(network).flatMap(([key, value]) => (value ? `, ${key}: ${JSON.stringify(value)}` : []));
  return PRESETS.map(
    ({ name, pool_id, schema }) => `  - { name: ${name}, pool_id: ${pool_id}, schema: ${schema}${more.join("")} }`,
  );
}

const FIRST = PRESETS[0].name;

const template = (network: Network) => `# \${NAME} reads the environment. Relative paths start at this file.
log_level: info # or debug, or none

prometheus:
  enabled: false
  port: 2112

# KYVE mainnet pools. For protobuf files and URLs, see \`dlt sources add --help\`.
sources:
${sourceLines(network).join("\n")}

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

/** Where a new config goes. Throws if one is there. */
export function newConfigPath(path?: string): string {
  const target = ownConfigPath(path);
  if (!existsSync(target)) return target;
  const hint = "Add to it with `dlt sources add`, or name another file with --config.";
  throw usageError("config_exists", `${target} already exists.`, hint);
}

/** Writes a config where there is none. */
export const createConfig = (path: string, text: string): Promise<void> =>
  writeConfig(path, () => {
    // Another process may have written one meanwhile.
    newConfigPath(path);
    return text;
  });

/** Writes a working config. Resolves to its path and the name of its one connection. */
export async function initConfig(path?: string, network: Network = {}): Promise<{ path: string; connection: string }> {
  const target = newConfigPath(path);
  await createConfig(target, template(network));
  return { path: target, connection: FIRST };
}
