// What every benchmark needs: a folder, a config, and a way to time a whole process.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

export const DLT = resolve(process.env.DLT_BUILD_DIR ?? join(import.meta.dirname, "../../build"), "dlt");

export const folder = mkdtempSync(join(tmpdir(), "dlt-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));

export const RUNS = Number(process.env.BENCH_RUNS ?? 3);

export const emptyDatabase = (sql) =>
  sql.unsafe("drop schema public cascade; create schema public").then(() => sql.unsafe("checkpoint"));

/** Writes a config with the one connection `c`, and returns the flags that choose it. */
export function configure(source, destination, connection = {}) {
  const path = join(folder, "dlt.yml");
  const config = {
    sources: [{ name: "s", ...source }],
    destinations: [{ name: "d", ...destination }],
    connections: [{ name: "c", source: "s", destination: "d", table: "t", ...connection }],
  };
  writeFileSync(path, JSON.stringify(config));
  return ["--config", path, "-c", "c"];
}

/**
 * Runs a program to its end. Its peak memory is read from /proc, so it is NaN except on Linux. With `capMib`, it can
 * have no more writable memory than that, and may end in any way.
 */
export async function timed(program, args, { capMib } = {}) {
  if (capMib) [program, args] = ["prlimit", [`--data=${capMib * 2 ** 20}`, "--core=0", program, ...args]];
  const started = performance.now();
  const env = { ...process.env, DLT_HOME: join(folder, "state") };
  const child = spawn(program, args, { cwd: folder, env, stdio: ["ignore", "pipe", capMib ? "ignore" : "inherit"] });
  let [stdout, megabytes] = ["", NaN];
  child.stdout.on("data", (text) => (stdout += text));
  const watch = setInterval(() => (megabytes = peakOf(child.pid) || megabytes), 20);
  const [code] = await once(child, "close");
  clearInterval(watch);
  if (!capMib && code !== 0 && code !== 3) throw new Error(`${program} exited with ${code}: ${stdout.slice(-1000)}`);
  return { seconds: (performance.now() - started) / 1000, megabytes, stdout, code };
}

function peakOf(pid) {
  try {
    return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024;
  } catch {
    return NaN;
  }
}

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Takes the contenders in turn, RUNS times, and gives each one's medians. */
export async function race(...contenders) {
  const runs = contenders.map(() => []);
  for (let run = 0; run < RUNS; run++) {
    for (const [index, contender] of contenders.entries()) runs[index].push(await contender());
  }
  return runs.map((own) => ({
    seconds: median(own.map((one) => one.seconds)),
    megabytes: median(own.map((one) => one.megabytes)),
  }));
}

/** Prints a line, and makes the benchmark exit 1 if its goal is missed. */
export function report(met, line) {
  console.log(`${met ? "ok   " : "SHORT"} ${line}`);
  if (!met) process.exitCode = 1;
}
