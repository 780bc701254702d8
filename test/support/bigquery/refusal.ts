const STATUSES = { notFound: 404, duplicate: 409, accessDenied: 403, quotaExceeded: 403, backendError: 503 };

/** An error as Google reports it. */
export class Refusal extends Error {
  reason;
  status;

  constructor(reason, message, status = STATUSES[reason] ?? 400) {
    super(message);
    this.reason = reason;
    this.status = status;
  }
}

export function demand(condition, message, reason = "invalid") {
  if (!condition) throw new Refusal(reason, message);
}
