// The peer: a consumer on dlt's own client, with protobufjs and COPY. It joins no group and keeps no offsets.
// It takes one argument, a JSON object, and loads into a table `t` that exists.
import { pipeline } from "node:stream/promises";
import { Connection, fetchV10, parseBroker } from "@platformatic/kafka";
import postgres from "postgres";
import protobuf from "protobufjs";

const { address, ends, url, definition, message } = JSON.parse(process.argv[2]);
const type = protobuf.parse(definition, { keepCase: true }).root.lookupType(message);
const names = type.fieldsArray.map((field) => field.name);
const ESCAPES = { "\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r" };
const cell = (value) => String(value).replace(/[\\\t\n\r]/g, (character) => ESCAPES[character]);

const { host, port } = parseBroker(address);
const connection = new Connection("peer");
await connection.connect(host, port);

async function* text() {
  const cursors = ends.map((_, partition) => ({ partition, fetchOffset: 0n, partitionMaxBytes: 2 ** 20 }));
  const isBehind = ({ partition, fetchOffset }) => fetchOffset < ends[partition];
  while (cursors.some(isBehind)) {
    const topics = [{ topicId: "notes", partitions: cursors.filter(isBehind) }];
    const { responses } = await fetchV10.api.async(connection, 0, 0, 2 ** 23, 1, 0, -1, topics, [], "");
    for (const { partitionIndex, records: batches } of responses[0].partitions) {
      for (const { firstOffset, records } of batches) {
        const rows = records.map(({ value }) => type.decode(value));
        yield rows.map((row) => `${names.map((name) => cell(row[name])).join("\t")}\n`).join("");
        cursors[partitionIndex].fetchOffset = firstOffset + BigInt(records.length);
      }
    }
  }
}

const sql = postgres(url, { onnotice: false });
await pipeline(text(), await sql.unsafe(`copy t (${names.join()}) from stdin`).writable());
await Promise.all([sql.end(), connection.close()]);
