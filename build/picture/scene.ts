// Made-up sources on loopback, and a config that loads them, so that the monitor has something to show.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { CALL_COLUMNS, CALL_DEFINITION, calls, encodeCall } from "../../test/support/calls.ts";
import { framed } from "../../test/support/frames.ts";
import { blockBundles, poolHandler } from "../../test/support/kyve.ts";

async function serve(handle: RequestListener): Promise<string> {
  const server = createServer(handle).listen(0, "127.0.0.1").unref();
  await once(server, "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** Writes dlt.yml in `folder`. Gateways answer at once until `slowDown` is called, and then at an uneven pace. */
export async function setScene(folder: string) {
  let isSlow = false;

  async function pool(count: number, blocks: number, paceMs: number) {
    const bundles = blockBundles(count, blocks, 40);
    let freeAt = 0;
    function fault(id: number, response: { end(bytes: Buffer): void }) {
      freeAt = Math.max(freeAt, Date.now()) + paceMs * (1 + 0.6 * Math.sin(Date.now() / 1700 + count));
      return isSlow && setTimeout(() => response.end(bundles[id].bytes), freeAt - Date.now());
    }
    const endpoint = await serve(poolHandler(bundles, { requests: [], downloads: [], fault }));
    return { pool_id: 1, endpoint, gateways: [`${endpoint}/gateway`], schema: "tendermint_preprocessed" };
  }

  function file(name: string, count: number, spoilsEvery = Infinity) {
    const spoiled = (call: { event_id: number }) =>
      (call.event_id + 1) % spoilsEvery === 0 ? { ...call, call_timestamp: "unknown" } : call;
    writeFileSync(join(folder, name), framed([...calls(count)].map(spoiled).map(encodeCall)));
    const protobuf = { definition: CALL_DEFINITION, framing: "varint" };
    return { type: "file", path: name, protobuf, columns: CALL_COLUMNS };
  }

  const sources = {
    osmosis: [await pool(900, 20, 70), "*/30 * * * *"],
    archway: [await pool(700, 8, 110), "*/30 * * * *"],
    noble: [await pool(40, 10, 1), "*/5 * * * *"],
    calls: [file("calls.pb", 148_213, 12_000), "0 * * * *"],
    dispatches: [file("dispatches.pb", 36_540), "*/15 * * * *"],
  } as const;
  const entries = Object.entries(sources);
  const config = {
    sources: entries.map(([name, [source]]) => ({ name, ...source })),
    destinations: entries.map(([name]) => ({ name, type: "duckdb", path: `${name}.duckdb`, table_name: name })),
    connections: entries.map(([name, [, cron]]) => ({ name, source: name, destination: name, cron })),
  };
  writeFileSync(join(folder, "dlt.yml"), JSON.stringify(config));
  return { slowDown: () => void (isSlow = true) };
}
