import { isSea } from "node:sea";
import { engine, type Invocation } from "../command.ts";
import { interruptible } from "../interrupt.ts";
import { printable, printableLines } from "../output/printable.ts";
import type { Outcome } from "../output/result.ts";
import { packages, type TargetFlags, type WaitFlags } from "./package-flags.ts";
import { runSync } from "./sync.ts";

interface DeployFlags extends WaitFlags {
  backfill?: boolean;
  shards?: number;
  connection?: string[];
}

/** What starts this same dlt again. */
const self = () => (isSea() ? [process.execPath] : [process.execPath, process.argv[1]]);

/** A dry run prints its objects alone, so that they can be piped to kubectl. */
async function outcomeOf(result: { name: string; objects?: object[] }, ...lines: string[]): Promise<Outcome> {
  if (!result.objects) return { result, lines: lines.map(printable) };
  return { result, lines: printableLines((await packages()).kubernetes.yamlOf(result.objects).trimEnd()) };
}

export async function runPush({ args: [directory], flags }: Invocation<TargetFlags>): Promise<Outcome> {
  const { local, kubernetes } = await packages();
  const result = await (flags.target === "local" ? local.push(directory) : kubernetes.push(directory, flags));
  const pushed = `${result.name} ${result.version}`;
  return outcomeOf(result, result.created ? `Pushed ${pushed}.` : `${pushed} was pushed already, and is the same.`);
}

function deployedOutcome(result: { name: string; version: string; replaced: string | null; log?: string }) {
  const { name, version, replaced, log } = result;
  const running = `${name} ${version} is running${replaced && replaced !== version ? `, in place of ${replaced}` : ""}.`;
  return outcomeOf(result, running, ...(log ? [`Log: ${log}`, `To look at it: dlt status --package ${name}`] : []));
}

export async function runDeploy({ args: [name, version], flags }: Invocation<DeployFlags>): Promise<Outcome> {
  const { local, kubernetes } = await packages();
  if (flags.backfill) {
    const { shards = 1, connection: connections } = flags;
    const result = await kubernetes.backfill(name, version, { ...flags, shards, connections });
    return outcomeOf(result, `Started the Job ${result.job}. \`dlt package list --target kubernetes\` follows it.`);
  }
  if (flags.shards ?? flags.connection) {
    throw (await engine()).usageError("bad_usage", "--shards and -c are only for a backfill.", "Add --backfill.");
  }
  return interruptible(async (signal) => {
    const options = { ...flags, signal, timeoutMs: flags.timeout * 1000, self: self() };
    return deployedOutcome(await (flags.target === "local" ? local : kubernetes).deploy(name, version, options));
  });
}

export function runRollback({ args: [name], flags }: Invocation<WaitFlags>): Promise<Outcome> {
  return interruptible(async (signal) => {
    const options = { ...flags, signal, timeoutMs: flags.timeout * 1000, self: self() };
    return deployedOutcome(await (await packages())[flags.target].rollback(name, options));
  });
}

export async function runTeardown({ args: [name], flags }: Invocation<TargetFlags>): Promise<Outcome> {
  const stopped = await (await packages())[flags.target].teardown(name, flags);
  const done = flags.dryRun ? "Would stop" : "Stopped";
  const line = stopped.length > 0 ? `${done} ${stopped.join(" and ")}. The data stays.` : `${name} is not deployed.`;
  return { result: { name, stopped }, lines: [printable(line)] };
}

export async function runList({ flags }: Invocation<TargetFlags>): Promise<Outcome> {
  const listed = await (await packages())[flags.target].list(flags);
  const result = { packages: listed };
  if (listed.length === 0) return { result, lines: ["No package has been pushed. Start with `dlt package init DIR`."] };
  const { Table } = await import("../output/table.ts");
  const table = new Table(["name", "version", "state", "newest"].map((name) => ({ name })));
  const rows = listed.map(({ name, version, state, versions }) => [name, version, state, versions.at(-1) ?? ""]);
  const details = listed.flatMap(({ name, detail }) => (detail ? printableLines(`${name}: ${detail}`) : []));
  return { result, lines: [...table.lines(rows), ...details] };
}

export async function runRun({ args: [name, version], mode }: Invocation<object>): Promise<Outcome> {
  const { runPackage } = await packages();
  return runPackage(name, version, (config) => runSync({ args: [], flags: { config, all: true }, mode }));
}
