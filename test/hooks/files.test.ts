import { expect, test, vi } from "vitest";
import { checkHooks } from "../../src/hooks/check.ts";
import { hookText, noticesOf, workshop } from "./support.ts";

test.each([
  ["throws", '{\nthrow new Error("boom") }', /hook1\.mjs:3 failed on rows of .*input\.bin: boom/],
  ["throws later", 'new Promise(() => setTimeout(() => { throw new Error("late") }))', /hook1\.mjs:2 failed: late/],
  ["exits", "process.exit(0)", /hook1\.mjs:2 called process\.exit/],
  ["returns nothing", "{}", /hook1\.mjs:1 returned undefined, not an array/],
  ["returns promises", "rows.map(async (row) => row)", /hook1\.mjs:1 returned a Promise at index 0/],
  ["returns a hole", "[rows[0], null]", /hook1\.mjs:1 returned null at index 1/],
  ["makes up a column", "rows.map((row) => ({ ...row, extra: 1 }))", /hook1\.mjs:1 returned a row with "extra"/],
  ["loops", "{ for (;;); }", /hook1\.mjs:1 did not finish within 1s/],
  ["never settles", "new Promise(() => {})", /hook1\.mjs:1 did not finish within 1s/],
])("a hook that %s fails the run with its file and line, and nothing is written", async (name, body, message) => {
  const db = await workshop("postgres");
  const settings = { ...db.hooks(body), hookTimeout: /loops|never/.test(name) ? "1s" : undefined };
  await expect(db.load(db.notes(3), { settings })).rejects.toMatchObject({
    kind: "failure",
    message: expect.stringMatching(message),
  });
  expect(await db.tables()).toEqual([]);
});

test.each([
  ["enum.ts", "\nenum A { B }", /enum\.ts:2 cannot be loaded: .*enum/],
  ["syntax.js", "\n\nexport default (", /syntax\.js:3 cannot be loaded/],
  ["top.mjs", "\nnothing();", /top\.mjs:2 cannot be loaded: nothing is not defined/],
  ["empty.js", "", /empty\.js has no function as its default export/],
  ["idle.js", "export default () => {};", /idle\.js never calls addHook/],
  ["event.js", 'export default (api) =>\napi.addHook("pre", ["t"], () => []);', /event\.js:2 is for the event "pre"/],
  ["import.js", 'import "./gone.js";', /import\.js cannot be loaded: Cannot find module/],
  ["hook.py", "", /is not a \.js, \.mjs or \.ts file/],
])("%s is refused before any data is read", async (name, text, message) => {
  const db = await workshop("duckdb");
  await expect(checkHooks([db.write(name, text)])).rejects.toMatchObject({
    kind: "usage",
    message: expect.stringMatching(message),
  });
});

test.each(["commonjs", "module"])("files load alike where package.json says %s", async (type) => {
  const db = await workshop("duckdb");
  db.write("node_modules/a b/package.json", JSON.stringify({ type }));
  db.write("node_modules/a b/lib/name.ts", 'export const name: string = "a";');
  const files = [
    [
      "a.ts",
      'import { name } from "./lib/name";\nexport default (api: any) => api.addHook("data.receive.pre", name, () => []);',
    ],
    ["b.js", `\uFEFF${hookText("rows", ["b"]).replaceAll("\n", "\r\n")}`],
    ["c.js", `import c from "./c.cjs"; export default c;`],
  ];
  db.write(
    "node_modules/a b/c.cjs",
    `require("node:os");\n${hookText("rows", ["c"]).replace("export default", "module.exports =")}`,
  );
  expect(await checkHooks(files.map(([name, text]) => db.write(`node_modules/a b/${name}`, text)))).toEqual([
    "a",
    "b",
    "c",
  ]);
});

test("only this table's hooks run, and a column that none fills is an error", async () => {
  const db = await workshop("postgres");
  const settings = { hooks: [db.write("other.js", hookText("[]", ["other"]))] };
  await expect(db.load(db.notes(2, { columns: { n: "int32" } }), { settings })).rejects.toThrow("no hook is for table");
  const result = await db.load(db.notes(2), { settings });
  expect([result.rows, noticesOf(result)]).toEqual([2, ["No hook is for table t. The hook files name other."]]);
});

test("each run reads the files anew, and leaves no thread behind", async () => {
  const db = await workshop("postgres");
  const threads = [];
  const note = (worker) => threads.push(worker);
  process.on("worker", note);
  const hook = `import word from "./word.js";\nsetInterval(() => {}, 100);\n${hookText("rows.map((row) => ({ ...row, text: word }))")}`;
  const settings = { hooks: [db.write("hook.js", hook)] };
  for (const [index, word] of ["one", "two"].entries()) {
    db.write("word.js", `export default "${word}";`);
    await db.load(db.notes(index + 1), { settings });
  }
  process.off("worker", note);
  expect(await db.column("select text from t order by id")).toEqual(["one", "two"]);
  await vi.waitFor(() => expect(threads.map(({ threadId }) => threadId)).toEqual([-1, -1]));
});
