import { join } from "node:path";
import { describe } from "vitest";
import { freshDatabase } from "../support/postgres.ts";
import { scratch } from "../support/scratch.ts";
import { destinationContract, standardSqlContract } from "./contract.ts";

describe("DuckDB", () => {
  const fresh = async () => ({ type: "duckdb", path: join(scratch(), "data.duckdb"), timeout: "60s" });
  destinationContract({ fresh });
  standardSqlContract({ fresh, generatedStorage: "VIRTUAL" });
});

describe("Postgres", () => {
  const fresh = async () => ({ type: "postgres", connection_url: (await freshDatabase()).url, timeout: "60s" });
  destinationContract({ fresh });
  standardSqlContract({ fresh, generatedStorage: "STORED" });
});
