import { expect, test } from "vitest";
import { firstTimes, isCommit, litter, notesIn, setting } from "../destinations/bigquery/support.ts";
import { dlt, startDlt } from "../support/executable.ts";
import { ids, notes } from "../support/frames.ts";

test.each([{}, { bucket_name: "bucket" }])("a load, a second load and a query, with %o", async (options) => {
  const { fake, db, source } = await setting({ datasetIn: null, ...options });
  const flags = [...db.flags(source), "--json"];
  expect(await dlt(["load", ...flags])).toMatchObject({ code: 0, stderr: "", result: { rows: 10 } });
  notesIn(db, notes(1, 12));
  expect(await dlt(["load", ...flags])).toMatchObject({ code: 0, result: { rows: 2 } });
  const { events } = await dlt(["query", ...flags, "select count(*) as n, max(text) as last from t"]);
  expect(events).toEqual([{ n: 12, last: "note\nnumber 9" }]);
  expect(litter(fake)).toEqual([]);
});

test.each(["before", "after"])("a killed load's job runs %s the next load's, and rows load once", async (when) => {
  const { fake, db, source } = await setting();
  const [held, release] = [Promise.withResolvers(), Promise.withResolvers()];
  fake.beforeJob = firstTimes(1, isCommit, () => (held.resolve(), release.promise));
  const killed = startDlt(["load", ...db.flags(source), "--json"]);
  await held.promise;
  killed.child.kill("SIGKILL");
  await killed.done;

  const orphan = [...fake.jobs.values()].at(-1);
  const runOrphan = () => (release.resolve(), orphan.done);
  if (when === "before") fake.beforeJob = firstTimes(1, isCommit, runOrphan);
  const { code, result } = await dlt(["load", ...db.flags(source), "--json"]);
  await runOrphan();
  expect([code, result.rows, "errorResult" in orphan.status]).toEqual(
    when === "before" ? [0, 0, false] : [0, 10, true],
  );
  expect(await db.numbers("select id from t order by 1")).toEqual(ids(1, 10));
});
