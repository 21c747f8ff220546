import assert from "node:assert/strict";
import { join } from "node:path";
import { requirePermissions } from "../../kube/permissions.ts";
import {
  createMachineConfigCrds,
  KUBELET_CONFIGS,
  machineConfigPool,
  POOLS,
} from "../../sandbox/stand-ins/machine-config-crds.ts";
import { serveKubelet } from "../../sandbox/stand-ins/machine-config-kubelets.ts";
import { MachineConfigOperator } from "../../sandbox/stand-ins/machine-config.ts";
import { checkout } from "../../sandbox/tools/install.js";
import { berth } from "../support/berth.js";
import { configz, DEFAULT_SIGNALS, evictionStack } from "../support/eviction.js";
import { succeeds } from "../support/snapshot.js";
import { newStack } from "../support/stack.js";
import { startTunnelledCluster } from "../support/tunnelled-cluster.js";

const WANTED = { workers: { nodes: ["worker-1"], eviction: { memoryAvailable: "750Mi" } } };

describe("the deployer of templates/rbac, with eviction thresholds", () => {
  let cluster, operator, kubeconfig;
  const inEffect = async () => (await configz(cluster, "worker-1")).evictionHard;

  before(async () => {
    cluster = await startTunnelledCluster({ controllers: false });
    const status = await serveKubelet(
      cluster.plane,
      cluster.tunnel,
      () => operator?.booted.get("worker-1"),
      cluster.ended,
    );
    await cluster.addNode({ name: "worker-1", labels: { "node-role.kubernetes.io/worker": "" }, status });
    const files = ["reader", "deployer", "eviction"].map(
      (name) => `--filename=${join(checkout, "templates", "rbac", name)}.yaml`,
    );
    await cluster.kubectl("apply", ...files);
    const token = await cluster.kubectl("create", "token", "berth-deployer", "--namespace=berth-ci");
    kubeconfig = await cluster.kubeconfigFor({ token });
  });

  after(async () => {
    await operator?.stop();
    await cluster?.stop();
  });

  it("has each permission that the plan for a plain host asks for", async () => {
    const stack = evictionStack(cluster, { kubeconfig });
    const { permissions, text } = await stack.plan(WANTED);
    assert.doesNotMatch(text, /Skipped|could not/);
    assert.ok(permissions.some(({ verb, collection }) => verb === "create" && collection.kind === "Pod"));
    await requirePermissions(stack.run.api, permissions);
  });

  it("sets and restores them through a stand-in of OpenShift's operator, and keeps them after a release", async () => {
    await createMachineConfigCrds(cluster.plane.api);
    operator = new MachineConfigOperator(cluster.plane.api);
    await cluster.apply(`${POOLS}/worker`, machineConfigPool("worker"));
    await operator.idle();

    const stack = evictionStack(cluster, { kubeconfig });
    await stack.up(WANTED);
    await stack.destroy();
    assert.deepEqual(await inEffect(), DEFAULT_SIGNALS);

    await stack.up(WANTED);
    const release = ["release", "--kubeconfig", kubeconfig, "--owner", "berth/test", "--yes"];
    assert.match(await succeeds(berth(await newStack(cluster), release)), /MachineConfigPool worker/);
    assert.deepEqual(await cluster.writesDuring(() => stack.destroy()), []);
    assert.equal((await inEffect())["memory.available"], "750Mi");
    assert.equal((await cluster.list(KUBELET_CONFIGS)).length, 1);
  });
});
