import { z } from "zod";
import { defineDestination } from "../destination.ts";

const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const DURATION = /^([1-9]\d{0,5})(ms|s|m|h)$/;
/** The most that a timer can wait. */
const LONGEST_MS = 2 ** 31 - 1;

function millisecondsOf(duration: string): number {
  const [, count, unit] = DURATION.exec(duration)!;
  return Math.min(Number(count) * UNIT_MS[unit as keyof typeof UNIT_MS], LONGEST_MS);
}

const DURATION_ADVICE = "expected a whole number and a unit, such as 500ms, 60s, 5m or 1h";

export const postgresDestination = defineDestination({
  type: "postgres",
  summary: "A PostgreSQL table, loaded by binary COPY",
  options: z.strictObject({
    connection_url: z
      .string()
      .min(1)
      .describe("Where the server is, such as postgres://user:password@localhost:5432/database")
      .meta({ secret: true }),
    table_name: z.string().optional().describe("The table as SQL would name it, such as crime or sales.crime"),
    timeout: z
      .string(DURATION_ADVICE)
      .regex(DURATION, DURATION_ADVICE)
      .default("60s")
      .describe("The longest that the server may keep dlt waiting without progress")
      .meta({ advanced: true }),
    worker_count: z
      .int()
      .min(1)
      .optional()
      .describe("The most connections that load at once; dlt uses up to 3")
      .meta({ advanced: true }),
    row_insert_limit: z
      .int()
      .min(0)
      .optional()
      .describe("Accepted for kyve-dlt configs and unused, since COPY needs no such limit")
      .meta({ advanced: true }),
  }),
  async open({ connection_url, timeout, worker_count }, { table }) {
    const { openPostgres } = await import("./destination.ts");
    return openPostgres({ url: connection_url, table, timeoutMs: millisecondsOf(timeout), maxLanes: worker_count });
  },
});
