import { randomUUID } from "node:crypto";
import { copyFileSync, mkdtempSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { PACKAGE_ROOT } from "../../base/package.ts";
import { keeperName, NAMESPACE, receiptsName } from "../../features/keeper/contract/names.ts";
import { rulesFor } from "../../features/keeper/contract/permissions.ts";
import { BUNDLE, containerOf, NODE_FLAGS } from "../../features/keeper/contract/pod.ts";
import { hasTakenUp } from "../../features/keeper/contract/receipts.ts";
import { tableData } from "../../features/keeper/contract/table.ts";
import { freePort } from "../../sandbox/cluster/daemon.ts";
import { until } from "../../sandbox/cluster/until.ts";
import { EVENT_NAMESPACE } from "../../kube/node-event.ts";

const OWN = `/api/v1/namespaces/${NAMESPACE}`;
const RBAC = "rbac.authorization.k8s.io";

/** Makes what a keeper needs, with just the permissions for this table. Its replicas are processes on this machine. */
export async function installKeeper(cluster, first) {
  const name = keeperName(first);
  const account = mkdtempSync(join(cluster.plane.directory, "keeper-"));
  const apply = (path, apiVersion, kind, body) =>
    cluster.apply(path, { apiVersion, kind, metadata: { name: path.split("/").at(-1) }, ...body });
  const [tablePath, receiptsPath] = [name, receiptsName(name)].map((each) => `${OWN}/configmaps/${each}`);
  const replicas = new Set();

  async function grant(kind, namespace, rules) {
    const path = `/apis/${RBAC}/v1${namespace ? `/namespaces/${namespace}` : ""}/${kind.toLowerCase()}`;
    const subjects = [{ kind: "ServiceAccount", name, namespace: NAMESPACE }];
    await apply(`${path}s/${name}`, `${RBAC}/v1`, kind, { rules });
    await apply(`${path}bindings/${name}`, `${RBAC}/v1`, `${kind}Binding`, { roleRef: { kind, name }, subjects });
  }

  /** The token before it stops working, as soon as the API server's cache has forgotten it. */
  async function rotateToken() {
    const boundObjectRef = { apiVersion: "v1", kind: "Secret", name: randomUUID() };
    await cluster.delete(`${OWN}/secrets`);
    await cluster.create(`${OWN}/secrets`, { metadata: { name: boundObjectRef.name } });
    const { status } = await cluster.create(`${OWN}/serviceaccounts/${name}/token`, { spec: { boundObjectRef } });
    writeFileSync(join(account, "next"), status.token);
    renameSync(join(account, "next"), join(account, "token"));
  }

  async function takenUp() {
    await until("each replica's receipt", async () => {
      const [table, receipts] = await Promise.all([cluster.get(tablePath), cluster.get(receiptsPath)]);
      return [...replicas].every(({ pod }) => hasTakenUp(pod, table, receipts));
    });
  }

  async function publish(table) {
    const rules = rulesFor(table);
    await grant("ClusterRole", undefined, rules.cluster);
    await grant("Role", NAMESPACE, rules.own);
    await grant("Role", EVENT_NAMESPACE, rules.events);
    await apply(tablePath, "v1", "ConfigMap", { data: tableData(table) });
    await takenUp();
  }

  /** Runs the bundle with the flags and the environment of the pod. `server` may be a proxy's. */
  async function startReplica(pod, server = cluster.server) {
    const [port, address] = [await freePort(), new URL(server)];
    const code = `require("./${BUNDLE.key}").main(${JSON.stringify({ port, account })})`;
    const env = {
      ...Object.fromEntries(containerOf(name).env.map((variable) => [variable.name, variable.value])),
      ...{ POD_NAME: pod, POD_NAMESPACE: NAMESPACE },
      ...{ KUBERNETES_SERVICE_HOST: address.hostname, KUBERNETES_SERVICE_PORT: address.port },
    };
    const options = { cwd: join(PACKAGE_ROOT, "dist"), env, extendEnv: false, reject: false, buffer: false };
    const child = execa(process.execPath, [...NODE_FLAGS, "--eval", code], { ...options, stderr: "inherit" });
    const replica = {
      pod,
      pid: child.pid,
      log: "",
      isReady: () => fetch(`http://127.0.0.1:${port}/ready`).then(({ ok }) => ok),
      async kill() {
        replicas.delete(replica);
        child.kill("SIGKILL");
        await child;
      },
    };
    child.stdout.on("data", (chunk) => (replica.log += chunk));
    replicas.add(replica);
    await takenUp();
    return replica;
  }

  const stop = () => Promise.all([...replicas].map((replica) => replica.kill()));
  cluster.ended.addEventListener("abort", stop);
  copyFileSync(cluster.plane.certificateFile, join(account, "ca.crt"));
  await apply(OWN, "v1", "Namespace");
  await apply(`${OWN}/serviceaccounts/${name}`, "v1", "ServiceAccount");
  await apply(receiptsPath, "v1", "ConfigMap");
  await rotateToken();
  await publish(first);
  return { tablePath, receiptsPath, publish, takenUp, rotateToken, startReplica, stop };
}
