import { describe } from "vitest";
import { constraintCases } from "./contract-constraints.ts";
import { queryCases } from "./contract-query.ts";
import { tableCases } from "./contract-tables.ts";
import { transactionCases } from "./contract-transactions.ts";
import { valueCases } from "./contract-values.ts";

/**
 * What every destination must do. `fresh` gives the config of an empty database that lasts for the current test, and
 * `generatedStorage` is the word that ends a generated column's definition there.
 */
export function destinationContract({ fresh, generatedStorage }) {
  describe("values", () => {
    valueCases(fresh);
  });
  describe("tables", () => {
    tableCases(fresh, generatedStorage);
  });
  describe("transactions", () => {
    transactionCases(fresh);
  });
  describe("constraints and dedup", () => {
    constraintCases(fresh);
  });
  describe("query", () => {
    queryCases(fresh);
  });
}
