import { randomUUID } from "node:crypto";
import { inject, onTestFinished } from "vitest";
import { connect } from "./postgres-server.ts";

export { startPostgres } from "./postgres-server.ts";

/** A new, empty database on the shared server, dropped when the current test ends. */
export async function freshDatabase() {
  const name = `test_${randomUUID().replaceAll("-", "")}`;
  const address = new URL(inject("postgresUrl"));
  const admin = connect(address.href);
  await admin.unsafe(`CREATE DATABASE ${name}`);
  address.pathname = name;
  const sql = connect(address.href);
  onTestFinished(async () => {
    await sql.end({ timeout: 0 });
    await admin.unsafe(`DROP DATABASE ${name} WITH (FORCE)`);
    await admin.end();
  });
  return { url: address.href, sql };
}
