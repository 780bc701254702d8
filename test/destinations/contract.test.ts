import { join } from "node:path";
import { describe } from "vitest";
import { freshDatabase } from "../support/postgres.ts";
import { scratch } from "../support/scratch.ts";
import { destinationContract } from "./contract.ts";

describe("DuckDB", () => {
  destinationContract({
    fresh: async () => ({ type: "duckdb", path: join(scratch(), "data.duckdb"), timeout: "60s" }),
    generatedStorage: "VIRTUAL",
  });
});

describe("Postgres", () => {
  destinationContract({
    fresh: async () => ({ type: "postgres", connection_url: (await freshDatabase()).url, timeout: "60s" }),
    generatedStorage: "STORED",
  });
});
