import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "../support/scratch.ts";

export function configWith(text) {
  const path = join(scratch(), "dlt.yml");
  writeFileSync(path, text);
  return path;
}

/** The error that `work` throws or rejects with, its message split into lines that start at the line number. */
export async function refusal(work) {
  try {
    await work();
  } catch (error) {
    return { ...error, message: error.message, lines: error.message.replaceAll(/^.*dlt\.yml:/gm, "").split("\n") };
  }
  throw new Error("It was accepted.");
}

export const SMALL = `sources:
  - name: pool
    pool_id: 1
destinations:
  - name: local
    type: duckdb
    path: data.duckdb
connections:
  - name: c
    source: pool
    destination: local
`;
