import type { TestProject } from "vitest/node";
import { startPostgres } from "./postgres-server.ts";

declare module "vitest" {
  interface ProvidedContext {
    postgresUrl: string;
  }
}

/** One server for the whole run. Nothing crashes this one, so it need not wait for the disk. */
export default async function setup(project: TestProject) {
  const server = await startPostgres({ fsync: "off", full_page_writes: "off", max_connections: 200 });
  project.provide("postgresUrl", server.url);
  return () => server.stop();
}
