import { expect, test } from "vitest";
import { reportOf } from "../src/errors.ts";

test("memory that runs out is not called a fault in dlt", async () => {
  const error = await Promise.try(() => new ArrayBuffer(2 ** 52)).catch((caught) => caught);
  expect(reportOf(error).code).toBe("out_of_memory");
  expect(reportOf(new RangeError("Invalid array length")).code).toBe("internal");
});
