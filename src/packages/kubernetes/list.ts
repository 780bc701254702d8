import type { Listed } from "../target.ts";
import { inOrder } from "../versions.ts";
import { type Cluster, getAll, type Resource } from "./kubectl.ts";
import { INSTANCE, labelOf, selectorOf, VERSION } from "./names.ts";

const conditionOf = ({ status }: Resource, type: string, value = "True") =>
  status?.conditions?.find((each) => each.type === type && each.status === value);

export const isOver = (job: Resource): boolean => Boolean(conditionOf(job, "Complete") ?? conditionOf(job, "Failed"));

export const versionsAmong = (resources: Resource[]): string[] =>
  inOrder(resources.filter(({ kind }) => kind === "ConfigMap").map((each) => labelOf(each, VERSION)));

export async function list(cluster: Cluster): Promise<Listed[]> {
  const all = await getAll(cluster, "configmaps,deployments,jobs", selectorOf());
  const packages = [...Map.groupBy(all, (resource) => labelOf(resource, INSTANCE))];
  return packages.map(([name, own]) => listed(name, own)).sort((a, b) => a.name.localeCompare(b.name));
}

function listed(name: string, resources: Resource[]): Listed {
  const versions = versionsAmong(resources);
  const [deployment, job] = ["Deployment", "Job"].map((kind) => resources.find((each) => each.kind === kind));
  const parts = [deployment && syncState(deployment), job && backfillState(job)].filter((part) => part !== undefined);
  const state = (["failed", "running"] as const).find((each) => parts.some((part) => part.state === each)) ?? "stopped";
  const workload = deployment ?? job;
  const version = workload ? labelOf(workload, VERSION) : versions.at(-1)!;
  return { name, version, state, versions, detail: parts.flatMap(({ detail }) => detail ?? []).join(" ") || null };
}

type Part = Pick<Listed, "state" | "detail">;

function syncState(deployment: Resource): Part {
  if (deployment.spec?.replicas === 0) return { state: "stopped", detail: "It was scaled to 0." };
  const stuck = conditionOf(deployment, "Progressing", "False");
  if (!stuck && deployment.status?.availableReplicas) return { state: "running", detail: null };
  return { state: "failed", detail: stuck?.message ?? "No pod is available." };
}

function backfillState(job: Resource): Part {
  const detail = `Backfill: ${job.status?.succeeded ?? 0} of ${Number(job.spec?.completions)} shards done.`;
  const failed = conditionOf(job, "Failed");
  if (failed) return { state: "failed", detail: `${detail} ${failed.message ?? failed.reason}` };
  return { state: isOver(job) ? "stopped" : "running", detail };
}
