import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import { onTestFinished } from "vitest";
import { findProgram } from "./postgres-programs.ts";
import { freePort, serverHome } from "./postgres-server.ts";

export const PGBOUNCER = findProgram("pgbouncer", ["/usr/sbin"]);

const onPort = (url: string, port: number) => Object.assign(new URL(url), { port: String(port) }).href;

/** A real PgBouncer in transaction mode in front of a database, until the current test ends. Gives the URL to use. */
export async function startPgBouncer(url: string, poolSize: number) {
  const { hostname, port: serverPort, pathname, username } = new URL(url);
  const port = await freePort();
  const settings = [
    "[databases]",
    `${pathname.slice(1)} = host=${hostname} port=${serverPort}`,
    "[pgbouncer]",
    "listen_addr = 127.0.0.1",
    `listen_port = ${port}`,
    "unix_socket_dir =",
    "auth_type = trust",
    "auth_file = users.txt",
    "pool_mode = transaction",
    "server_round_robin = 1",
    `default_pool_size = ${poolSize}`,
  ];
  const { folder, spawnOptions } = serverHome({
    "pgbouncer.ini": settings.join("\n"),
    "users.txt": `"${username}" ""\n`,
  });
  const child = spawn(PGBOUNCER!, ["pgbouncer.ini"], { ...spawnOptions, stdio: ["ignore", "ignore", "pipe"] });
  onTestFinished(() => {
    child.kill("SIGKILL");
    rmSync(folder, { recursive: true, force: true });
  });
  let log = "";
  await new Promise<void>((resolve, reject) => {
    child.stderr.on("data", (text) => (log += text).includes("process up") && resolve());
    child.on("exit", () => reject(new Error(`PgBouncer stopped: ${log}`)));
  });
  return onPort(url, port);
}

/** Sees each packet on its way, and may `cut` its connection or `drop` it in silence. */
export type Interference = (packet: Buffer, toServer: boolean) => "cut" | "drop" | undefined;

/** A relay in front of a database, until the current test ends. Gives the URL to use. */
export async function startRelay(url: string, interfere: Interference) {
  const { hostname, port } = new URL(url);
  const sockets: Socket[] = [];
  const forward = (from: Socket, to: Socket, toServer: boolean) => {
    sockets.push(from);
    from.on("error", () => {}).on("close", () => to.end());
    from.on("data", (packet: Buffer) => {
      const action = interfere(packet, toServer);
      if (action === "cut") for (const socket of [from, to]) socket.destroy();
      else if (action !== "drop") to.write(packet);
    });
  };
  const relay = createServer({ noDelay: true }, (client) => {
    const server = connect({ host: hostname, port: Number(port), noDelay: true });
    forward(client, server, true);
    forward(server, client, false);
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    relay.close();
    for (const socket of sockets) socket.destroy();
  });
  return onPort(url, (relay.address() as AddressInfo).port);
}
