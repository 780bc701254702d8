// What ingest_time and hooks add to a load: node test/bench/hooks.ts [ROWS] [duckdb|postgres]
// Each run is a new process and a new table, and the best of five counts. CPU time is dlt's own, not the server's.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import protobuf from "protobufjs";
import { CALL_DEFINITION, madeUpCalls } from "../../src/demo/calls.ts";
import { framed } from "../support/frames.ts";
import { startPostgres } from "../support/postgres-server.ts";

const [rows = "500000", kind = "duckdb"] = process.argv.slice(2);
const server = kind === "postgres" ? await startPostgres() : undefined;
const program = process.env.DLT_BIN ?? join(import.meta.dirname, "../../build/dlt");
const folder = mkdtempSync(join(tmpdir(), "dlt-bench-"));
const write = (name, content) => writeFileSync(join(folder, name), content);

const CASES = {
  plain: {},
  ingest_time: { ingest_time: "arrived" },
  "pass-through hook": { hooks: ["pass.mjs"] },
  "copying hook": { hooks: ["copy.mjs"] },
};

const hook = (body) => `export default ({ addHook }) => addHook("data.receive.pre", "*", (table, rows) => ${body});`;
write("pass.mjs", hook("rows"));
write("copy.mjs", hook("rows.map((row) => ({ ...row }))"));
const [type] = protobuf.parse(CALL_DEFINITION, { keepCase: true }).root.nestedArray;
const calls = Array.from(madeUpCalls(), (call) => type.encode(type.fromObject(call)).finish());
write("calls.bin", framed(Array.from({ length: Number(rows) }, (_, index) => calls[index % calls.length])));

function measure(settings, table) {
  const destination = server
    ? { type: "postgres", connection_url: server.url }
    : { type: "duckdb", path: `${table}.duckdb` };
  const config = {
    sources: [
      { name: "s", type: "file", path: "calls.bin", protobuf: { definition: CALL_DEFINITION, framing: "varint" } },
    ],
    destinations: [{ name: "d", ...destination }],
    connections: [{ name: "c", source: "s", destination: "d", table, ...settings }],
  };
  write("dlt.yml", JSON.stringify(config));
  const started = performance.now();
  // The shell's `times` prints the CPU time of its children last.
  const output = execFileSync("sh", ["-c", '"$0" load -c c --json > /dev/null && times', program], {
    cwd: folder,
    env: { ...process.env, DLT_HOME: folder },
    encoding: "utf8",
  });
  const times = [...output.matchAll(/(\d+)m([\d.]+)s/g)].slice(2);
  const cpu = times.reduce((sum, [, minutes, seconds]) => sum + 60 * Number(minutes) + Number(seconds), 0);
  return { wall: (performance.now() - started) / 1000, cpu };
}

try {
  const best = Object.fromEntries(Object.keys(CASES).map((name) => [name, { wall: Infinity, cpu: Infinity }]));
  for (let round = 0; round < 5; round++) {
    for (const [index, [name, settings]] of Object.entries(CASES).entries()) {
      const { wall, cpu } = measure(settings, `bench_${process.pid}_${round}_${index}`);
      best[name] = { wall: Math.min(wall, best[name].wall), cpu: Math.min(cpu, best[name].cpu) };
    }
  }
  for (const [name, times] of Object.entries(best)) {
    const shown = (clock) =>
      `${clock} ${times[clock].toFixed(2)} s (${(times[clock] / best.plain[clock]).toFixed(2)}x)`;
    console.log(`${name.padEnd(18)} ${shown("wall")}  ${shown("cpu")}`);
  }
} finally {
  await server?.stop();
  rmSync(folder, { recursive: true });
}
