// What one would write by hand to get bundles ready for BigQuery: node ndjson-script.ts ENDPOINT BUNDLES
import { randomUUID } from "node:crypto";
import { gunzipSync, gzipSync } from "node:zlib";

const [endpoint, bundles] = process.argv.slice(2);
const uploads = [];
for (let id = 0; id < Number(bundles); id++) {
  const reply = await fetch(`${endpoint}/gateway/stored-${id}`);
  const items = JSON.parse(String(gunzipSync(await reply.arrayBuffer())));
  const now = new Date().toISOString();
  const lines = items.map(({ key, value }) =>
    JSON.stringify({ _dlt_raw_id: randomUUID(), _dlt_extracted_at: now, height: key, value, bundle_id: id }),
  );
  uploads.push(fetch(`${endpoint}/sink`, { method: "POST", body: gzipSync(`${lines.join("\n")}\n`) }));
}
await Promise.all(uploads);
