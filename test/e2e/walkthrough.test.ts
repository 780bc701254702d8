// Follows docs/walkthrough.md, whose config, table and commands it takes from the page itself.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { calls, encodeCall } from "../support/calls.ts";
import { dlt } from "../support/executable.ts";
import { framed } from "../support/frames.ts";
import { serve } from "../support/server.ts";
import { database } from "../support/tables.ts";

const page = readFileSync(join(import.meta.dirname, "../../docs/walkthrough.md"), "utf8");
const block = (language) => new RegExp(`\`\`\`${language}\\n(.*?)\`\`\``, "s").exec(page)[1];

test("messages joined by newlines go from a URL into an existing table, deduplicated", async () => {
  const unique = [...calls(3000)];
  const messages = [...unique, ...unique.slice(0, 25).map((call) => ({ ...call, borough: "Late" }))].map(encodeCall);
  expect(messages.filter((message) => message.includes(0x0a)).length).toBeGreaterThan(100);
  const url = await serve((_, response) => response.end(framed(messages, "newline")));
  const db = await database("postgres");
  await db.sql(block("sql"));
  writeFileSync(join(db.directory, "dlt.yml"), block("yaml"));
  const env = { CRIME_URL: `${url}/crime.msg`, DATABASE_URL: db.to };
  const run = (...args) => dlt([...args, "--json"], { cwd: db.directory, env });

  const first = await run("load", "-c", "crime", "-y");
  expect(first.result).toMatchObject({ ok: true, rows: 3000, duplicates: 25, rejected: 0 });
  expect((await run("load", "-c", "crime", "-y")).result).toMatchObject({ ok: true, rows: 0, duplicates: 0 });

  const [, query] = /dlt query -c crime "(.*)"/.exec(page);
  const byBorough = Map.groupBy(unique, (call) => call.borough);
  expect((await run("query", "-c", "crime", query)).events).toEqual(
    [...byBorough].map(([borough, own]) => ({ borough, calls: own.length })).toSorted((a, b) => b.calls - a.calls),
  );
  const rows = await db.sql(`select latitude, incident_time::text, to_json(closing_timestamp) as closing
    from crime order by event_id`);
  expect(rows).toEqual(
    unique.map((call) => ({
      latitude: call.latitude,
      incident_time: call.incident_time,
      closing: call.closing_timestamp,
    })),
  );
});
