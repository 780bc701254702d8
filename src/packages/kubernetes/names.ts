import { usageError } from "../../errors.ts";
import { checkName } from "../store.ts";
import type { Resource } from "./kubectl.ts";

const MANAGER = "app.kubernetes.io/managed-by";
export const INSTANCE = "app.kubernetes.io/instance";
export const VERSION = "app.kubernetes.io/version";
export const COMPONENT = "app.kubernetes.io/component";

/** A backfill's pods get host names of the form dlt-NAME-backfill-INDEX, and those end at 63 characters. */
const NAME = /^[a-z\d]([a-z\d-]{0,38}[a-z\d])?$/;
const PLAIN_VERSION = /^(?=.{1,63}$)[a-z\d]+((\.|-+)[a-z\d]+)*$/;

export function objectName(name: string): string {
  checkName(name);
  if (NAME.test(name)) return `dlt-${name}`;
  const hint = "Use up to 40 lower-case letters, digits and hyphens for `name` in manifest.yaml.";
  throw usageError("invalid_name", `Kubernetes does not take the name ${name}.`, hint);
}

export function configMapName(name: string, version: string): string {
  if (PLAIN_VERSION.test(version)) return `${objectName(name)}-${version}`;
  const hint = "Use lower case for `version` in manifest.yaml, as in 1.2.0-rc.1.";
  throw usageError("invalid_version", `Kubernetes does not take the version ${version}.`, hint);
}

export const jobName = (name: string): string => `${objectName(name)}-backfill`;

export const labelsOf = (name: string, version: string) => ({
  "app.kubernetes.io/name": "dlt",
  [MANAGER]: "dlt",
  [INSTANCE]: name,
  [VERSION]: version,
});

/** Picks what dlt made, for one package or for all. */
export const selectorOf = (name?: string): string => `${MANAGER}=dlt,${INSTANCE}${name ? `=${name}` : ""}`;

export const labelOf = ({ metadata }: Resource, label: string): string => metadata.labels?.[label] ?? "";

/** Someone else's object that happens to have the name is never replaced. */
export function ours(resource: Resource | undefined): Resource | undefined {
  if (!resource || labelOf(resource, MANAGER) === "dlt") return resource;
  const message = `The ${resource.kind} ${resource.metadata.name} exists, and dlt did not make it.`;
  throw usageError("name_taken", message, "Rename the package, or choose another --namespace.");
}
