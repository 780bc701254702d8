// Another implementation of the protocol and the codecs: librdkafka's mock cluster and producer, both through kcat.
import { execFileSync, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { describe, expect, onTestFinished, test } from "vitest";
import { inspect } from "../../../src/engine/inspect.ts";
import { verify } from "../../../src/verify/verify.ts";
import { note } from "../../support/frames.ts";
import { following, PLACE, sourceAt } from "../../support/kafka/setup.ts";
import { findProgram } from "../../support/postgres-programs.ts";
import { database, range } from "../../support/tables.ts";

/** The cluster lives in a producer, for as long as that waits for input. Its topics have four partitions. */
async function mockCluster() {
  const child = spawn("kcat", ["-P", "-b", "", "-t", "notes", "-X", "test.mock.num.brokers=3"]);
  onTestFinished(() => void child.kill("SIGKILL"));
  for await (const line of createInterface(child.stderr)) {
    const [, brokers] = /replaced with (\S+)/.exec(line) ?? [];
    if (brokers) return brokers;
  }
  throw new Error("kcat started no mock cluster.");
}

function produce(brokers, partition, codec, ids) {
  const values = ids.map((id) => (id === null ? Buffer.alloc(0) : note(id, "again and ".repeat(9))));
  const input = Buffer.concat(
    values.flatMap((value, at) => [Buffer.from(`key ${ids[at]}<key>`), value, Buffer.from("<end>")]),
  );
  const flags = `-P -b ${brokers} -t notes -p ${partition} -X compression.codec=${codec} -K <key> -D <end> -Z -H a=b`;
  execFileSync("kcat", flags.split(" "), { input });
}

describe.skipIf(!findProgram("kcat"))("on librdkafka's mock cluster (needs kcat)", () => {
  test("loads every codec, resumes, follows, verifies and repairs", async () => {
    const [db, brokers] = await Promise.all([database("postgres"), mockCluster()]);
    const columns = { ...PLACE, k: { type: "text", from: "$key" }, sent: { type: "timestamp", from: "$timestamp" } };
    const source = sourceAt(brokers, { columns });
    ["gzip", "snappy", "lz4", "zstd"].forEach((codec, partition) => {
      produce(brokers, partition, codec, range(partition * 2000, partition * 2000 + 2000));
    });
    expect(await db.load(source, { shard: { index: 0, count: 2 } })).toMatchObject({ rows: 4000 });
    expect(await inspect(db.connection(source))).toMatchObject({ head: 8000, lag: 4000 });

    const run = following(db, source);
    await run.rows(4000);
    produce(brokers, 3, "none", [8000, 8001, null]);
    await run.rows(4002);
    expect(await run.stop()).toMatchObject({ tombstones: 1 });

    await db.sql("delete from t where id = 4321");
    const checked = await verify(db.connection(source), { deep: true, repair: true });
    expect(checked).toMatchObject({ damage: [], unchecked: [], repaired: [{ where: "notes/2, offsets 0 to 1999" }] });
    const isRight = `k = 'key ' || id and id = part * 2000 + "at" and text = repeat('again and ', 9)
      and sent between now() - interval '5 minutes' and now()`;
    expect(await db.numbers(`select id from t where ${isRight} order by id`)).toEqual(range(0, 8002));
    expect(await db.count()).toBe(8002);
  });
});
