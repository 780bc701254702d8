import { expect, test } from "vitest";
import { workshop } from "../hooks/support.ts";
import { dlt } from "../support/executable.ts";

const STAMP = `import type { HookModule } from "dlt";
import { shout } from "./words.ts";

const register: HookModule = ({ addHook }) =>
  addHook<{ text: string }>("data.receive.pre", ["t"], (_table, rows, { receivedAt }) => {
    console.log("got\\u001b[2J", rows.length);
    process.stderr.write("half a line");
    return rows.map((row) => ({ ...row, text: shout(row.text), seen: receivedAt }));
  });
export default register;
`;

test("a TypeScript hook changes what preview shows and load stores, and its output stays an event", async () => {
  const db = await workshop("postgres");
  db.write("package.json", '{ "type": "commonjs" }');
  db.write("hooks/stamp.ts", STAMP);
  db.write("hooks/words.ts", "export const shout = (text: string): string => text.toUpperCase();");
  const source = db.notes(2, { columns: { seen: "timestamp" } });
  const flags = db.flags(source, { hooks: ["hooks/stamp.ts"], ingest_time: "arrived" });

  const preview = await dlt(["preview", ...flags]);
  expect(preview.stdout).toContain("NUMBER 2");
  expect(preview.stdout + preview.stderr).not.toContain("\u001b");

  const { code, stderr, events } = await dlt(["load", ...flags, "--json"]);
  expect([code, stderr]).toEqual([0, ""]);
  const notices = events.filter(({ type }) => type === "notice").map(({ message }) => message);
  expect(notices).toEqual(["hook: got\u001b[2J 2", "hook: half a line"]);
  const texts = await db.column("select text from t where seen = arrived order by id");
  expect(texts).toEqual(["NOTE\nNUMBER 1", "NOTE\nNUMBER 2"]);
});

test.each([
  ["{ for (;;); }", "hook_timeout", /hook1\.mjs:1 did not finish within 1s/],
  ["process.exit(0)", "hook_failed", /hook1\.mjs:2 called process\.exit/],
])("the hook %s fails the run", async (body, code, message) => {
  const db = await workshop("postgres");
  const run = await dlt(["load", ...db.flags(db.notes(2), { ...db.hooks(body), hook_timeout: "1s" }), "--json"]);
  expect([run.code, run.result.error]).toMatchObject([1, { code, message: expect.stringMatching(message) }]);
  expect(await db.tables()).toEqual([]);
});
