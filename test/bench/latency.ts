// How long a message takes from its arrival in a followed file until a query in Postgres finds it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { NOTE, notes } from "../support/frames.ts";
import { startPostgres } from "../support/postgres-server.ts";
import { configure, DLT, folder, report } from "./measure.ts";

const MESSAGES_A_MS = 10;
const MESSAGES = 10 * 1000 * MESSAGES_A_MS;
const GOAL_MS = 500;
const PATIENCE_MS = 60_000;

const server = await startPostgres();
const { sql } = server;
const path = join(folder, "notes.pb");
const flags = configure(
  { type: "file", path, follow: true, protobuf: { definition: NOTE } },
  { type: "postgres", connection_url: server.url },
);
const env = { ...process.env, DLT_HOME: join(folder, "state") };
const sync = spawn(DLT, ["sync", "--json", ...flags], { env, stdio: ["ignore", "ignore", "inherit"] });
const closed = once(sync, "close");
const deadline = performance.now() + PATIENCE_MS;

/** Commits come in order, so every id up to this one can be queried. -1 while there is no row. */
async function highestId() {
  if (performance.now() > deadline) throw new Error("The rows did not come.");
  const [row] = await sql`select max(id) as id from t`.catch(() => []);
  return Number(row?.id ?? -1);
}

/** A message counts from when it was due, so a writer that falls behind does not flatter the result. */
async function write(started) {
  for (let written = 0; written < MESSAGES; await sleep(2)) {
    const due = Math.min(MESSAGES, Math.floor((performance.now() - started) * MESSAGES_A_MS));
    appendFileSync(path, notes(written + 1, (written = due)));
  }
}

async function watch(started) {
  const latencies = new Float64Array(MESSAGES);
  for (let seen = 0; seen < MESSAGES; await sleep(10)) {
    const highest = await highestId();
    const now = performance.now() - started;
    for (; seen < highest; seen++) latencies[seen] = now - (seen + 1) / MESSAGES_A_MS;
  }
  return latencies.toSorted();
}

try {
  appendFileSync(path, notes(0, 0));
  while ((await highestId()) < 0) await sleep(50);
  await sql`create index on t (id)`;
  const started = performance.now();
  const [latencies] = await Promise.all([watch(started), write(started)]);
  const [{ rows, ids }] = await sql`select count(*)::int as rows, count(distinct id)::int as ids from t where id > 0`;
  const [{ ranges }] = await sql`select count(*)::int as ranges from _dlt_loads where range_end > range_start`;
  const [p50, p99, most] = [0.5, 0.99, 1].map((share) => Math.round(latencies[Math.ceil(share * MESSAGES) - 1]));
  report(
    p99 < GOAL_MS && rows === MESSAGES && ids === MESSAGES,
    `followed file to Postgres at ${MESSAGES_A_MS * 1000} messages a second: p50 ${p50} ms, p99 ${p99} ms ` +
      `(goal: under ${GOAL_MS}), longest ${most} ms; ${rows} rows, ledger ranges: ${ranges}`,
  );
} finally {
  sync.kill();
  await closed;
  await server.stop();
}
