/** A package as `list` shows it. */
export interface Listed {
  name: string;
  /** The one that is or was deployed, or else the highest. */
  version: string;
  state: "running" | "stopped" | "failed";
  /** All that were pushed, lowest first. */
  versions: string[];
  /** Why it failed, or how far a rollout or a backfill is. */
  detail: string | null;
}

export interface Deployed {
  name: string;
  version: string;
  /** The version that ran until now. */
  replaced: string | null;
}

export interface Waiting {
  /** How long a version has to come up. */
  timeoutMs: number;
  /** Aborting it undoes the deploy. */
  signal: AbortSignal;
}
