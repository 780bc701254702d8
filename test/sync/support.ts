import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { vi } from "vitest";
import { scratch } from "../support/scratch.ts";

export const EVERY_SECOND = { cron: "* * * * * *" };

export const until = (condition) => vi.waitUntil(condition, { timeout: 25_000, interval: 20 });

/** Writes a config from `{name: [source, destination, settings]}`. Each table is named after its connection. */
export function configOf(connections, general = {}) {
  const path = join(scratch(), "dlt.yml");
  const each = (make) => Object.entries(connections).map(([name, parts]) => ({ name, ...make(parts, name) }));
  const config = {
    ...general,
    sources: each((parts) => parts[0]),
    destinations: each((parts) => parts[1]),
    connections: each((parts, name) => ({ source: name, destination: name, table: name, ...parts[2] })),
  };
  writeFileSync(path, JSON.stringify(config));
  return path;
}

/** Leaves the pool's downloads unanswered until `release`. */
export function hold(pool) {
  const begun = Promise.withResolvers();
  const held = [];
  pool.fault = (id, response) => {
    begun.resolve();
    return held.push(() => response.end(pool.bundles[id].bytes));
  };
  function release() {
    pool.fault = undefined;
    for (const answer of held) answer();
  }
  return { begun: begun.promise, release };
}
