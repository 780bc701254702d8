import { failure, messageOf, usageError } from "../../errors.ts";
import type { Packed } from "../pack.ts";
import type { Waiting } from "../target.ts";
import { type Cluster, kubectl, type Resource } from "./kubectl.ts";
import { labelOf, VERSION } from "./names.ts";
import { variablesOf } from "./pod.ts";

/** A pod whose Secret lacks a key never starts, and nothing says why until the wait is over. Only keys are printed. */
export async function checkSecret(cluster: Cluster, packed: Packed, secret: string): Promise<void> {
  const variables = variablesOf(packed);
  if (variables.length === 0) return;
  const keysOnly = "--output=go-template={{range $key, $_ := .data}}{{$key}} {{end}}";
  // Those who deploy often may not read Secrets.
  const keys = await kubectl(cluster, ["get", `secret/${secret}`, "--ignore-not-found", keysOnly]).catch(() => null);
  const missing = keys === null ? [] : variables.filter((name) => !keys.split(" ").includes(name));
  if (missing.length === 0) return;
  const literals = variables.map((name) => `--from-literal=${name}=…`).join(" ");
  throw usageError(
    "missing_secret",
    `${packed.name} needs ${missing.join(", ")} from the Secret ${secret}, which ${keys ? "lacks that" : "is missing or empty"}.`,
    `Make it with \`kubectl create secret generic ${secret} ${literals}\`, or name another with --secret.`,
  );
}

/** Applies a Deployment and waits for it. If it does not come up, what was there `before` is put back. */
export async function rollOut(cluster: Cluster, next: Resource, before: Resource | undefined, waiting: Waiting) {
  const target = `deployment/${next.metadata.name}`;
  await kubectl(cluster, ["apply"], { input: next });
  try {
    await kubectl(cluster, ["rollout", "status", target, `--timeout=${waiting.timeoutMs}ms`], waiting);
  } catch (error) {
    const cause = waiting.signal.aborted ? "The deploy was interrupted." : messageOf(error);
    // `rollout undo` would leave this version's labels on the Deployment.
    const input = before && { ...before, metadata: { ...before.metadata, resourceVersion: undefined } };
    await kubectl(cluster, input ? ["replace"] : ["delete", target, "--wait=false"], { input });
    const undone = before ? `Version ${labelOf(before, VERSION)} was put back.` : "The Deployment was removed.";
    const hint = `${undone} \`kubectl get events\` may say why; --timeout gives it longer.`;
    throw failure("deploy_failed", `${next.metadata.name} ${labelOf(next, VERSION)} did not come up. ${cause}`, hint);
  }
}
