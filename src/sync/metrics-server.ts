import { once } from "node:events";
import type { AddressInfo } from "node:net";
import type { Config } from "../config/read.ts";
import { messageOf } from "../errors.ts";
import { emitterFor, type Listener } from "../events.ts";
import { type ConnectionState, initialState } from "./state.ts";

const RETRY_MS = 1000;

type Settings = Config["prometheus"];

export interface MetricsServer {
  listener: Listener;
  /** Where it listens, or why it does not. */
  notice: { level: "info" | "warning"; message: string };
  close(): void;
}

/** Serves /metrics and /healthz. An address that cannot be had is a warning, since it must not stop a load. */
export async function serveMetrics({ port, host }: Settings, states: ConnectionState[]): Promise<MetricsServer> {
  const [{ createServer }, { createMetrics }] = await Promise.all([import("node:http"), import("./metrics.ts")]);
  const { registry, listener } = createMetrics(states);
  const server = createServer((request, response) => {
    const [path] = request.url!.split("?");
    if (path === "/healthz") return void response.end("ok\n");
    if (path !== "/metrics") return void response.writeHead(404).end();
    registry.metrics().then(
      (text) => response.setHeader("content-type", registry.contentType).end(text),
      () => response.writeHead(500).end(),
    );
  });
  let retrying: NodeJS.Timeout | undefined;
  function close(): void {
    clearInterval(retrying);
    server.close().closeAllConnections();
  }
  try {
    await once(server.listen(port, host), "listening");
    server.on("error", () => {});
    const message = `Serving /metrics and /healthz on port ${(server.address() as AddressInfo).port}.`;
    return { listener, close, notice: { level: "info", message } };
  } catch (error) {
    // The port may be held by the version of a package that this one is replacing.
    server.on("error", () => {}).on("listening", () => clearInterval(retrying));
    retrying = setInterval(() => server.listen(port, host), RETRY_MS).unref();
    const message = `Going on without metrics (${messageOf(error)}) until the port is free. To have them now, change \`prometheus.port\` or \`host\`.`;
    return { listener, close, notice: { level: "warning", message } };
  }
}

/** Runs one load of a connection, with its metrics served meanwhile if they are enabled. */
export async function withMetrics<T>(
  settings: Settings,
  name: string,
  listener: Listener,
  load: (listener: Listener) => Promise<T>,
): Promise<T> {
  if (!settings.enabled) return load(listener);
  const metrics = await serveMetrics(settings, [initialState(name)]);
  emitterFor(name, listener)({ type: "notice", ...metrics.notice });
  try {
    return await load((event) => {
      metrics.listener(event);
      listener(event);
    });
  } finally {
    metrics.close();
  }
}
