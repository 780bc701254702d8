// The terminal screens: time to the first frame, what a live view adds to a load, and memory over a long run.
// Arguments choose among frame, cost and memory. BENCH_SECONDS sets how long the last one runs.
import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { emulate } from "../support/emulator.ts";
import { configure, DLT, folder, median, report, RUNS } from "./measure.ts";
import { SHAPES, writeMessages } from "./messages.ts";

const FIRST_FRAME_MS = 300;
const MOST_COST = 0.05;
const MOST_GROWTH = 0.05;
const SECONDS = Number(process.env.BENCH_SECONDS ?? 180);

const { CI: _, ...inherited } = process.env;
const window = { cwd: folder, env: { ...inherited, DLT_HOME: join(folder, "state") }, columns: 200, rows: 50 };
const duckdb = { type: "duckdb", path: join(folder, "t.duckdb") };

function messages(count) {
  const { definition, message, columns } = SHAPES.flat;
  const path = join(folder, "messages.pb");
  writeMessages(path, { ...SHAPES.flat, count }, "varint");
  return { type: "file", path, protobuf: { definition, message, framing: "varint" }, columns };
}

/** Resolves once the program has written this. */
function written({ pty, exited }, text) {
  let output = "";
  return new Promise((resolve, reject) => {
    pty.onData((data) => (output = output.slice(-text.length) + data).includes(text) && resolve());
    void exited.then(() => reject(new Error(`It ended without writing "${text}".`)));
  });
}

async function frame() {
  const flags = configure(messages(100), duckdb);
  const screens = { load: ["load", "-y", ...flags], monitor: ["monitor"], sync: ["sync", ...flags] };
  for (const [name, args] of Object.entries(screens)) {
    const [first, full] = [[], []];
    for (let run = 0; run < 2 * RUNS + 1; run++) {
      const started = performance.now();
      const terminal = emulate(DLT, args, window);
      const when = (text) => written(terminal, text).then(() => performance.now() - started);
      const times = await Promise.all([when("Starting…"), when(name === "load" ? "0 rows" : "CONNECTION")]);
      [first[run], full[run]] = times;
      terminal.pty.write("q");
      await terminal.exited;
    }
    const [firstMs, fullMs] = [first, full].map((times) => Math.round(median(times)));
    report(firstMs <= FIRST_FRAME_MS, `${name}: first frame in ${firstMs} ms, and complete in ${fullMs} ms`);
  }
}

/** Wall and CPU seconds. The shell's `times` prints its children's CPU time last. */
async function loadOnce(flags, redirect) {
  rmSync(duckdb.path, { force: true });
  const started = performance.now();
  const terminal = emulate("sh", ["-c", `"$@" ${redirect} && times`, "sh", DLT, "load", "-y", ...flags], window);
  assert.equal(await terminal.exited, 0);
  const [user, system] = [...terminal.screen().matchAll(/(\d+)m([\d.]+)s/g)].slice(-2).map(([, m, s]) => 60 * m + +s);
  return { wall: (performance.now() - started) / 1000, cpu: user + system };
}

async function cost() {
  const flags = configure(messages(500_000), duckdb);
  const [live, plain] = [[], []];
  for (let run = 0; run < 2 * RUNS + 1; run++) {
    live.push(await loadOnce(flags, ""));
    plain.push(await loadOnce(flags, "> /dev/null"));
  }
  for (const kind of ["wall", "cpu"]) {
    const [shown, unseen] = [live, plain].map((runs) => median(runs.map((run) => run[kind])));
    const more = shown / unseen - 1;
    const times = `${shown.toFixed(2)} s of ${kind} time against ${unseen.toFixed(2)} s`;
    report(more < MOST_COST, `load's view: ${times}, ${(100 * more).toFixed(1)}% more`);
  }
}

const megabytesOf = (pid) => Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;

/** In seconds. Linux counts in hundredths. */
function cpuOf(pid) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").split(" ").slice(13, 15);
  return (Number(user) + Number(system)) / 100;
}

/** A monitor on a sync of 50 connections. Keys make it draw an hour's frames in a few minutes. It needs Linux. */
async function memory() {
  const names = Array.from({ length: 50 }, (_, index) => `c${index}`);
  const config = {
    sources: [{ name: "s", ...messages(100) }],
    destinations: [{ name: "d", ...duckdb }],
    connections: names.map((name, at) => ({
      name,
      source: "s",
      destination: "d",
      table: name,
      cron: `${at} * * * * *`,
    })),
  };
  writeFileSync(join(folder, "dlt.yml"), JSON.stringify(config));
  const sync = emulate(DLT, ["sync", "--all", "--json"], window);
  await written(sync, '"finish"');
  const monitor = emulate(DLT, ["monitor"], window);
  await written(monitor, "watching sync");

  const samples = [];
  for (const end = Date.now() + SECONDS * 1000; Date.now() < end; await sleep(50)) {
    monitor.pty.write(samples.length % 98 < 49 ? "j" : "k");
    samples.push(megabytesOf(monitor.pty.pid));
  }
  // The heap takes the first third to reach its working size.
  const third = Math.floor(samples.length / 3);
  const [before, after] = [samples.slice(third, -third), samples.slice(-third)].map(median);
  const sizes = `${before.toFixed(0)} MB in the second third of ${SECONDS} s, and ${after.toFixed(0)} MB in the last`;
  report(after / before - 1 < MOST_GROWTH, `monitor: ${sizes}, over ${samples.length} keys`);

  await sleep(3000);
  const cpu = cpuOf(monitor.pty.pid);
  await sleep(10_000);
  const share = (cpuOf(monitor.pty.pid) - cpu) / 10;
  report(share < MOST_COST, `monitor: ${(100 * share).toFixed(1)}% of a core when left alone at 200x50`);
  for (const { pty, exited } of [monitor, sync]) await (pty.kill("SIGTERM"), exited);
}

const PARTS = { frame, cost, memory };
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)) await PARTS[name]();
