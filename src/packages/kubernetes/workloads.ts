import { ConfigFile } from "../../config/file.ts";
import { CONFIG } from "../../config/manifest.ts";
import { entriesOf, entryNamed } from "../../config/sections.ts";
import type { Packed } from "../pack.ts";
import { METRICS_PORT, POD_CONFIG } from "./config-map.ts";
import type { Resource } from "./kubectl.ts";
import { COMPONENT, INSTANCE, jobName, labelsOf, objectName } from "./names.ts";
import { containerOf, MOUNT, podOf, type PodSettings } from "./pod.ts";

const HISTORY = "dlt/history";
const TRIES_A_SHARD = 6;
const EXIT_USAGE = 2;

/** All that a rollback needs to put a deploy back. */
export type Step = PodSettings & { version: string };

export const historyOf = (deployment?: Resource): Step[] =>
  JSON.parse(deployment?.metadata.annotations?.[HISTORY] ?? "[]");

export const configFileOf = ({ name, version, files }: Packed): ConfigFile =>
  new ConfigFile(`${name} ${version}: ${CONFIG}`, String(files.get(CONFIG)));

/** The new pod starts before the old one stops, which the ledger makes safe. */
export function deploymentOf(packed: Packed, history: Step[]): Resource {
  const { name, version } = packed;
  const labels = { ...labelsOf(name, version), [COMPONENT]: "sync" };
  const settings = history.at(-1)!;
  const httpGet = { path: "/healthz", port: "metrics" };
  const container = {
    ...containerOf(packed, settings, "sync", ["sync", "--all", `--config=${MOUNT}/${POD_CONFIG}`]),
    ports: [{ name: "metrics", containerPort: METRICS_PORT }],
    startupProbe: { httpGet, periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 30 },
    readinessProbe: { httpGet, periodSeconds: 10, timeoutSeconds: 5 },
    livenessProbe: { httpGet, periodSeconds: 20, timeoutSeconds: 10, failureThreshold: 6 },
  };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: objectName(name), labels, annotations: { [HISTORY]: JSON.stringify(history) } },
    spec: {
      replicas: 1,
      // Long enough for wrong settings to end the sync before its pod counts as available.
      minReadySeconds: 15,
      strategy: { type: "RollingUpdate", rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } },
      selector: { matchLabels: { [INSTANCE]: name, [COMPONENT]: "sync", "app.kubernetes.io/name": "dlt" } },
      template: { metadata: { labels }, spec: podOf(packed, settings, [container]) },
    },
  };
}

export interface Backfill {
  shards: number;
  /** All of them when absent. */
  connections?: string[];
}

/** A pod a shard, with a container for each connection. */
export function jobOf(packed: Packed, settings: PodSettings, { shards, connections }: Backfill): Resource {
  const labels = { ...labelsOf(packed.name, packed.version), [COMPONENT]: "backfill" };
  const fieldPath = "metadata.annotations['batch.kubernetes.io/job-completion-index']";
  const file = configFileOf(packed);
  const entries = connections?.map((name) => entryNamed(file, "connections", name)) ?? entriesOf(file, "connections");
  const containers = entries.map(({ name }, index) => {
    // Kubernetes reads $(NAME) in arguments, and $$ as a plain $.
    const chosen = `--connection=${name.split("$").join("$$")}`;
    const args = ["load", chosen, `--shard=$(JOB_COMPLETION_INDEX)/${shards}`, `--config=${MOUNT}/${CONFIG}`];
    const container = containerOf(packed, settings, `load-${index}`, args);
    container.env.push({ name: "JOB_COMPLETION_INDEX", valueFrom: { fieldRef: { fieldPath } } });
    return container;
  });
  return {
    apiVersion: "batch/v1",
    kind: "Job",
    metadata: { name: jobName(packed.name), labels },
    spec: {
      completionMode: "Indexed",
      completions: shards,
      parallelism: shards,
      backoffLimit: shards * TRIES_A_SHARD,
      podFailurePolicy: { rules: [{ action: "FailJob", onExitCodes: { operator: "In", values: [EXIT_USAGE] } }] },
      template: { metadata: { labels }, spec: { ...podOf(packed, settings, containers), restartPolicy: "Never" } },
    },
  };
}
