import compare from "semver/functions/compare.js";
import { usageError } from "../errors.ts";
import type { Packed } from "./pack.ts";
import { differences } from "./tree.ts";

/** Of what is stored, here or in a cluster. It rises when an older dlt could no longer read that. */
export const FORMAT = 1;

const LONGEST_HISTORY = 20;

export function checkFormat(format: unknown, what: string): void {
  if (format === FORMAT) return;
  const message = `${what} is in format ${String(format)}, and this dlt reads format ${FORMAT}.`;
  throw usageError("unknown_format", message, "Use the dlt that wrote it, or a later one.");
}

export const inOrder = (versions: string[]): string[] => versions.toSorted(compare);

/** The version that was asked for, or else the highest. */
export function chooseVersion(name: string, pushed: string[], wanted: string | undefined, push: string): string {
  const version = wanted ?? pushed.at(-1);
  if (version && pushed.includes(version)) return version;
  if (pushed.length === 0) throw usageError("not_pushed", `No package ${name} has been pushed.`, `Run \`${push}\`.`);
  throw usageError("not_pushed", `${name} has no version ${wanted}.`, `Choose from ${pushed.join(", ")}.`);
}

export function refuseChange(stored: Packed, { name, version, files }: Packed): void {
  const changed = differences(stored.files, files);
  if (changed.length === 0) return;
  throw usageError(
    "version_exists",
    `${name} ${version} was pushed already, and differs in ${changed.join(", ")}. A pushed version never changes.`,
    "Run `dlt package checkpoint DIR --bump patch`, and push again.",
  );
}

/** A history has the deployed version last. Deploying that one again adds no step to roll back through. */
export function afterDeploy<Step extends { version: string }>(history: Step[], step: Step): Step[] {
  return [...(history.at(-1)?.version === step.version ? history.slice(0, -1) : history), step].slice(-LONGEST_HISTORY);
}

export function afterRollback<Step>(name: string, history: Step[]): Step[] {
  if (history.length > 1) return history.slice(0, -1);
  const hint = "Choose a version with `dlt package deploy NAME VERSION`.";
  throw usageError("no_rollback", `No earlier version of ${name} was deployed.`, hint);
}
