// A real API server with its etcd, on loopback. It has no controllers and no nodes, so no pod runs.
import { execFile, spawn } from "node:child_process";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { vi } from "vitest";
import { freePort } from "./postgres-server.ts";

const BIN = process.env.DLT_KUBE_BIN || "/tmp/kube/bin";

export const hasKubernetes = ["etcd", "kube-apiserver", "kubectl"].every((name) => existsSync(join(BIN, name)));

const flagsOf = (flags) => Object.entries(flags).map(([name, value]) => `--${name}=${value}`);

/** With `env`, kubectl knows of this server alone, as the context `test`. */
export async function startKubernetes() {
  const folder = mkdtempSync(join(tmpdir(), "dlt-kube-"));
  const file = (name, text) => {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
  };
  const [client, peer, port] = await Promise.all([freePort(), freePort(), freePort()]);
  const token = randomUUID();
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const key = file("accounts.key", privateKey.export({ type: "sec1", format: "pem" }));
  const start = (name, flags) => spawn(join(BIN, name), flagsOf(flags), { stdio: "ignore" });
  const servers = [
    start("etcd", {
      "data-dir": join(folder, "etcd"),
      "listen-client-urls": `http://127.0.0.1:${client}`,
      "advertise-client-urls": `http://127.0.0.1:${client}`,
      "listen-peer-urls": `http://127.0.0.1:${peer}`,
    }),
    start("kube-apiserver", {
      "etcd-servers": `http://127.0.0.1:${client}`,
      "bind-address": "127.0.0.1",
      "advertise-address": "127.0.0.1",
      "endpoint-reconciler-type": "none",
      "secure-port": port,
      "cert-dir": folder,
      "token-auth-file": file("tokens.csv", `${token},admin,admin,system:masters\n`),
      "service-account-key-file": key,
      "service-account-signing-key-file": key,
      "service-account-issuer": "https://127.0.0.1",
      "service-cluster-ip-range": "10.0.0.0/24",
    }),
  ];
  const ended = servers.map((server) => once(server, "exit"));
  const cluster = { server: `https://127.0.0.1:${port}`, "certificate-authority": join(folder, "apiserver.crt") };
  const config = {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "test", cluster }],
    users: [{ name: "test", user: { token } }],
    contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
    "current-context": "test",
  };
  const env = {
    KUBECONFIG: file("kubeconfig", JSON.stringify(config)),
    KUBECACHEDIR: join(folder, "cache"),
    PATH: BIN + delimiter + process.env.PATH,
  };

  function kubectl(args, input) {
    const running = promisify(execFile)(join(BIN, "kubectl"), args, { env });
    running.child.stdin.on("error", () => {}).end(input);
    return running;
  }
  async function stop() {
    for (const server of servers) server.kill("SIGKILL");
    await Promise.all(ended);
    rmSync(folder, { recursive: true, force: true });
  }
  await vi
    .waitFor(() => kubectl(["get", "--raw=/readyz"]), { timeout: 55_000, interval: 500 })
    .catch(async (error) => {
      await stop();
      throw error;
    });
  return { env, kubectl, stop };
}

/** Lays a ConfigMap volume out as a kubelet does: the files are in a hidden folder, and links lead to them. */
export function mountConfigMap(folder, { data, binaryData }, items) {
  for (const { key, path } of items) {
    const target = join(folder, "..2030_01_01", path);
    mkdirSync(dirname(target), { recursive: true });
    writeFileSync(target, data[key] ?? Buffer.from(binaryData[key], "base64"), { mode: 0o444 });
  }
  symlinkSync("..2030_01_01", join(folder, "..data"));
  for (const top of new Set(items.map(({ path }) => path.split("/")[0]))) {
    symlinkSync(join("..data", top), join(folder, top));
  }
}
