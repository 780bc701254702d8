import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { dlt, startDlt } from "../support/executable.ts";
import { NOTE, note } from "../support/frames.ts";
import { fakeKafka, fakeRegistry, notesOf, until } from "../support/kafka/setup.ts";
import { confluent } from "../support/kafka/wire.ts";
import { seeded } from "../support/random.ts";
import { database, range } from "../support/tables.ts";

const KILLS = 5;

test("sync, killed at random under a running producer, ends with every record once", async () => {
  const [db, { cluster, partitions }] = await Promise.all([
    database("postgres"),
    fakeKafka({ partitions: 3, brokers: 2 }),
  ]);
  const flags = db.flags({ type: "kafka", brokers: cluster.address, topic: "notes", protobuf: { definition: NOTE } });
  const [moment, choice] = [seeded(8), seeded(9)];
  let [sent, damaged] = [0, 0];
  const producer = setInterval(() => {
    const partition = partitions[Math.floor(choice() * partitions.length)];
    partition.append(notesOf(sent, (sent += 1 + Math.floor(choice() * 50))), { producer: 1, codec: "gzip" });
    partition.decide(1, true);
    if (choice() > 0.2) return;
    partition.append([note(10 ** 9)], { producer: 1 });
    partition.decide(1, false);
    partition.append([Buffer.of(8, 255), null]);
    damaged++;
  }, 10);
  onTestFinished(() => clearInterval(producer));

  for (let kill = 0; kill < KILLS; kill++) {
    const { child, output, done } = startDlt(["sync", ...flags, "--json"]);
    await until(() => expect(output.stdout).toContain('"type":"lag"'));
    await sleep(100 + moment() * 600);
    child.kill("SIGKILL");
    expect((await done).signal).toBe("SIGKILL");
  }
  const last = startDlt(["sync", ...flags, "--json"]);
  await until(() => expect(last.output.stdout).toContain('"type":"commit"'));
  clearInterval(producer);
  partitions[0].append(notesOf(sent, ++sent));
  await until(async () => expect([await db.count(), await db.count("_dlt_rejects")]).toEqual([sent, damaged]));
  last.child.kill("SIGTERM");
  await last.done;

  expect(await db.numbers("select id from t order by id")).toEqual(range(0, sent));
  expect(await db.count("_dlt_loads where range_end > 0")).toBe(partitions.length);
  const checked = await dlt(["verify", ...flags, "--deep", "--json"]);
  expect(checked.result).toMatchObject({ ok: true, damage: [], unchecked: [] });
});

test("status and load read a topic by a registry's schema", async () => {
  const sasl = { mechanism: "scram-sha-256", username: "hush", password: "hush" };
  const [db, { cluster, partitions }, registry] = await Promise.all([
    database("postgres"),
    fakeKafka({ partitions: 2, sasl }),
    fakeRegistry(),
  ]);
  const id = registry.register(NOTE);
  partitions[1].append([...notesOf(0, 3).map((value) => confluent(id, value)), null], { codec: "zstd" });
  const flags = db.flags({
    type: "kafka",
    brokers: [cluster.address],
    topic: "notes",
    sasl_mechanism: sasl.mechanism,
    sasl_username: sasl.username,
    sasl_password: sasl.password,
    protobuf: { registry: registry.url },
  });
  expect((await dlt(["status", ...flags])).stdout).toContain("Behind: partition 1 by 4");
  expect((await dlt(["sources", "list", ...flags.slice(0, 2), "--json"])).stdout).not.toContain("hush");
  const loaded = await dlt(["load", ...flags, "--json"]);
  expect(loaded.result).toMatchObject({ ok: true, rows: 3, tombstones: 1 });
  expect(await db.numbers("select id from t order by id")).toEqual([0, 1, 2]);
});
