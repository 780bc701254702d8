import { existsSync } from "node:fs";
import { join } from "node:path";
import { readConfig } from "../../config/read.ts";
import { failure } from "../../errors.ts";
import { lockFile } from "../../sync/lock.ts";
import { pack } from "../pack.ts";
import { configOf, homeOf, readStored, store, storedNames, versionsOf } from "../store.ts";
import type { Deployed, Listed } from "../target.ts";
import { afterDeploy, afterRollback } from "../versions.ts";
import { pause, stop } from "./control.ts";
import { logOf } from "./log.ts";
import { start, type Starting } from "./start.ts";
import {
  clearMarks,
  type History,
  markedVersion,
  readHistory,
  statesOf,
  syncsOf,
  versionOf,
  writeHistory,
} from "./state.ts";

type Running = Deployed & { pid: number; log: string };

export async function push(directory: string) {
  const packed = await pack(directory, { portable: false });
  return { name: packed.name, version: packed.version, created: store(packed) };
}

export function deploy(name: string, wanted: string | undefined, options: Starting): Promise<Running> {
  const { version } = readStored(name, wanted);
  return alone(name, () => switchTo(name, afterDeploy(readHistory(name), { version }), options));
}

export function rollback(name: string, options: Starting): Promise<Running> {
  readStored(name);
  return alone(name, () => switchTo(name, afterRollback(name, readHistory(name)), options));
}

/** Resolves to what was stopped. Pushed versions, the history and all data stay. */
export async function teardown(name: string): Promise<string[]> {
  if (!existsSync(homeOf(name))) return [];
  return alone(name, async () => {
    const syncs = await syncsOf(name);
    await Promise.all(syncs.map(stop));
    clearMarks(name);
    return syncs.map((sync) => `${name} ${versionOf(sync)}`);
  });
}

async function alone<T>(name: string, work: () => Promise<T>): Promise<T> {
  const release = await lockFile(join(homeOf(name), "deploy.lock"), () => {});
  return work().finally(release);
}

/** The old version only pauses until the new one works, as it could not be started again without its environment. */
async function switchTo(name: string, history: History, options: Starting): Promise<Running> {
  const { version } = readStored(name, history.at(-1)!.version);
  const config = readConfig(configOf(name, version));
  await config.scheduled(config.connectionNames);

  const old = await syncsOf(name);
  const replaced = old.length > 0 ? versionOf(old.at(-1)!) : null;
  const resumers = await Promise.all(old.map(pause));
  try {
    if (!replaced) clearMarks(name);
    const { pid, fault } = await start(name, version, options);
    if (fault !== undefined) {
      if (replaced) clearMarks(name, (each) => each === pid);
      const hint = `${replaced ? `Version ${replaced} is still running. ` : ""}The log is ${logOf(name)}.`;
      throw failure("deploy_failed", `${name} ${version} did not come up. ${fault}`, hint);
    }
    await Promise.all(old.map(stop));
    clearMarks(name, (each) => each !== pid);
    await writeHistory(name, history);
    return { name, version, replaced, pid, log: logOf(name) };
  } catch (error) {
    await Promise.all(resumers.map((resume) => resume()));
    throw error;
  }
}

export const list = (): Promise<(Listed & { pid: number | null; log: string })[]> =>
  Promise.all(storedNames().map(listed));

async function listed(name: string) {
  const versions = versionsOf(name);
  const sync = (await syncsOf(name)).at(-1);
  const marked = sync ? undefined : markedVersion(name);
  const version = sync ? versionOf(sync) : marked || (readHistory(name).at(-1)?.version ?? versions.at(-1)!);
  const states = sync && (await statesOf(sync));
  const failing = states?.find(({ lastError, lastSuccess, state }) => {
    const since = [sync!.info.startedAt, lastSuccess ?? ""];
    return state === "failed" || (state === "waiting" && since.every((time) => (lastError?.time ?? "") > time));
  });
  const faults = [
    marked && `It ended without being asked to. See ${logOf(name)}.`,
    sync && !states && "It does not answer.",
    failing && `Connection ${failing.name}: ${failing.lastError?.message}`,
  ];
  const detail = faults.find((fault) => typeof fault === "string") ?? null;
  const state: Listed["state"] = detail ? "failed" : sync ? "running" : "stopped";
  return { name, version, state, versions, detail, pid: sync?.info.pid ?? null, log: logOf(name) };
}
