// A Kafka backlog into Postgres against a plain consumer, and the time from a broker's log to a query. The cluster is
// the tests' fake, since librdkafka's mock keeps only a few megabytes. BENCH_MESSAGES sets the backlog's size.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Call, CALL_COLUMNS, CALL_DEFINITION, calls } from "../support/calls.ts";
import { FakeCluster } from "../support/kafka/cluster.ts";
import { startPostgres } from "../support/postgres-server.ts";
import { configure, DLT, emptyDatabase, folder, race, report, timed } from "./measure.ts";

const BACKLOG = Number(process.env.BENCH_MESSAGES ?? 1_000_000);
const LIVE = { perSecond: 10_000, seconds: 20 };
const [PARTITIONS, BATCH] = [4, 500];
const protobuf = { definition: CALL_DEFINITION, message: "Call" };

const server = await startPostgres();
const { sql, url } = server;
const encoded = (count) => Array.from(calls(count), (call) => Buffer.from(Call.encode(call).finish()));
const assertRows = async (count) => assert.equal(Number((await sql`select count(*) from t`)[0].count), count);

async function withCluster(use) {
  const cluster = await new FakeCluster({ partitions: PARTITIONS }).start();
  const source = { type: "kafka", brokers: cluster.address, topic: cluster.topic, protobuf, columns: CALL_COLUMNS };
  await emptyDatabase(sql);
  await use(cluster, configure(source, { type: "postgres", connection_url: url }));
  cluster.stop();
}

async function backlog({ address, partitions }, flags) {
  const values = encoded(BACKLOG);
  for (let turn = 0; turn * BATCH < BACKLOG; turn++) {
    partitions[turn % PARTITIONS].append(values.slice(turn * BATCH, (turn + 1) * BATCH));
  }
  // A million objects would keep this process's garbage collector busy, on the cores that are being measured.
  for (const batch of partitions.flatMap(({ batches }) => batches)) batch.messages = [];
  values.length = 0;
  const checked = async (program, args) => {
    const run = await timed(program, args);
    await assertRows(BACKLOG);
    return run;
  };
  const settings = JSON.stringify({ address, ends: partitions.map(({ end }) => end), url, ...protobuf });
  const [ours, peer] = await race(
    () => emptyDatabase(sql).then(() => checked(DLT, ["load", ...flags, "--json"])),
    async () => {
      await sql.unsafe("truncate t; checkpoint").simple();
      return checked(process.execPath, [join(import.meta.dirname, "kafka-script.ts"), settings]);
    },
  );
  const ratio = peer.seconds / ours.seconds;
  const figures = ({ seconds, megabytes }) => `${Math.round(BACKLOG / seconds)} rows/s in ${Math.round(megabytes)} MB`;
  report(ratio >= 2, `backlog: ${figures(ours)}, ${ratio.toFixed(1)} times the script's ${figures(peer)}`);
}

async function latency({ partitions }, flags) {
  const values = encoded(LIVE.perSecond * LIVE.seconds);
  const env = { ...process.env, DLT_HOME: join(folder, "state") };
  const child = spawn(DLT, ["sync", ...flags, "--json"], { env, stdio: ["ignore", "ignore", "inherit"] });
  process.on("exit", () => child.kill());
  const loadedEnds = async () => {
    assert.equal(child.exitCode, null);
    // The ledger commits with the rows, and is far cheaper to poll.
    const rows = await sql`select origin, max(range_end) from _dlt_loads where range_end > 0 group by 1`.catch(
      () => [],
    );
    return new Map(rows.map(({ origin, max }) => [Number(origin.split("/")[1]), Number(max)]));
  };
  partitions[0].append(values.slice(0, 1));
  while ((await loadedEnds()).size === 0) await sleep(20);

  let [sent, turn, waiting] = [1, 0, []];
  const delays = [];
  const started = performance.now();
  const producer = setInterval(() => {
    const due = Math.min(Math.floor(((performance.now() - started) * LIVE.perSecond) / 1000), values.length);
    if (due <= sent) return;
    const partition = turn++ % PARTITIONS;
    partitions[partition].append(values.slice(sent, due));
    waiting.push({ partition, end: partitions[partition].end, count: due - sent, at: performance.now() });
    sent = due;
  }, 5);
  while (delays.length < values.length - 1) {
    const ends = await loadedEnds();
    const { seen = [], unseen = [] } = Object.groupBy(waiting, ({ partition, end }) =>
      end <= ends.get(partition) ? "seen" : "unseen",
    );
    for (const { count, at } of seen) delays.push(...Array.from({ length: count }).fill(performance.now() - at));
    waiting = unseen;
    await sleep(10);
  }
  clearInterval(producer);
  child.kill();
  await once(child, "close");
  await assertRows(values.length);

  delays.sort((a, b) => a - b);
  const [p50, p99] = [0.5, 0.99].map((share) => Math.round(delays[Math.floor(delays.length * share)]));
  report(p99 < 500, `latency at ${LIVE.perSecond} messages a second: p50 ${p50} ms, p99 ${p99} ms`);
}

const chosen = process.argv.slice(2);
for (const [name, workload] of Object.entries({ backlog, latency })) {
  if (chosen.length === 0 || chosen.includes(name)) await withCluster(workload);
}
await server.stop();
