import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { reportOf } from "../../../src/errors.ts";
import { fakeKafka, notesOf, sourceAt } from "../../support/kafka/setup.ts";
import { findProgram } from "../../support/postgres-programs.ts";
import { database } from "../../support/tables.ts";

const failureOf = (loading) => loading.then(() => expect.unreachable(), reportOf);

test("a wrong topic or address fails at once, and one broker that answers is enough", async () => {
  const [db, { cluster, partitions, source }, away] = await Promise.all([
    database("postgres"),
    fakeKafka(),
    fakeKafka(),
  ]);
  away.cluster.stop();
  partitions[0].append(notesOf(0, 2));
  expect(await failureOf(db.load(source({ topic: "nodes" })))).toMatchObject({ kind: "usage", code: "unknown_topic" });
  expect(await failureOf(db.load(away.source()))).toMatchObject({
    code: "kafka_unreachable",
    message: expect.stringContaining("ECONNREFUSED"),
  });
  expect(await db.load(sourceAt(`${away.cluster.address}, ${cluster.address}`))).toMatchObject({ rows: 2 });
});

test.each(["plain", "scram-sha-256", "scram-sha-512"])("signs in by %s, and tells no secret", async (mechanism) => {
  const sasl = { mechanism, username: "hush-user", password: "hush-password" };
  const [db, { partitions, source }] = await Promise.all([database("postgres"), fakeKafka({ sasl })]);
  partitions[0].append(notesOf(0, 2));
  const settings = { sasl_mechanism: mechanism, sasl_username: sasl.username, sasl_password: sasl.password };
  const otherMechanism = mechanism === "plain" ? "scram-sha-256" : "plain";
  const failures = [
    await failureOf(db.load(source({ ...settings, sasl_password: "hush-wrong" }))),
    await failureOf(db.load(source({ ...settings, sasl_mechanism: otherMechanism }))),
    await failureOf(db.load(source())),
    await failureOf(db.load(source({ sasl_password: "hush" }))),
  ];
  expect(failures).toMatchObject([
    { kind: "usage", hint: "Check `sasl_username` and `sasl_password`." },
    { kind: "usage", hint: "Check `sasl_mechanism`." },
    { hint: expect.stringContaining("`sasl_username`") },
    { code: "kafka_sasl" },
  ]);
  const loaded = await db.load(source(settings));
  expect(loaded.rows).toBe(2);
  expect(JSON.stringify([failures, loaded, await db.sql("select * from _dlt_loads")])).not.toContain("hush");
});

test.skipIf(!findProgram("openssl"))("TLS checks the broker's certificate, and can show the client's", async () => {
  const request =
    "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -keyout - -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
  const pem = execFileSync("openssl", request.split(" "), { encoding: "utf8", stdio: "pipe" });
  const tls = { key: pem, cert: pem, ca: pem, requestCert: true };
  const [db, { partitions, source }] = await Promise.all([database("postgres"), fakeKafka({ tls })]);
  const file = join(db.directory, "all.pem");
  writeFileSync(file, pem);
  partitions[0].append(notesOf(0, 2));
  const failure = (settings) => failureOf(db.load(source(settings)));
  expect(await failure({ tls: true })).toMatchObject({
    code: "kafka_tls",
    message: expect.stringContaining("self-signed"),
  });
  expect(await failure({})).toMatchObject({ hint: expect.stringContaining("`tls`") });
  expect(await failure({ tls_ca: file })).toMatchObject({ hint: expect.stringContaining("`tls`") });
  expect(await failure({ tls_ca: `${file}.gone` })).toMatchObject({ code: "bad_tls_file" });
  expect(await db.load(source({ tls_ca: file, tls_cert: file, tls_key: file }))).toMatchObject({ rows: 2 });
});
