import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { appendFile, readdir, readFile, rm, stat, utimes, writeFile } from "node:fs/promises";
import { KUBELET_CONFIG, KUBELET_ENVIRONMENT } from "../../sandbox/real-node/files.ts";
import { until } from "../support/cluster.js";
import { configz, DEFAULT_SIGNALS, evictionStack } from "../support/eviction.js";
import { fails, NO_PREVIEW } from "../support/snapshot.js";
import { newStack } from "../support/stack.js";
import { NODE_IMAGE, startTunnelledCluster, whyNoRealNodes } from "../support/tunnelled-cluster.js";

const DROP_INS = "/etc/kubernetes/kubelet.conf.d";
const HEADER = "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n";
const STATE = "/var/lib/berth-eviction";

/** Makes a change look older than the running kubelet, as `cp -p` would. */
const backdate = (path) => utimes(path, 0, 0);

describe("eviction thresholds on real kubelets", () => {
  let cluster, plain, withDropIns, original;

  const inEffect = async (node) => (await configz(cluster, node.name)).evictionHard;
  const config = (node) => readFile(node.path(KUBELET_CONFIG));
  const kubeletPid = (node) => node.run("systemctl", "show", "--property=MainPID", "kubelet");
  const pool = (node, eviction) => ({ hosts: { nodes: [node].flat().map(({ name }) => name), eviction } });

  async function restart(node) {
    await node.run("systemctl", "restart", "kubelet");
    await node.ready();
  }

  /** Stops an up once the kubelet runs with the new value, which is then on trial. */
  async function cutOff(stack, pools) {
    const cut = new AbortController();
    const first = stack.up(pools, { signal: cut.signal }).catch((error) => error);
    await until("the trial to begin", async () => !original.equals(await config(plain)));
    cut.abort();
    assert.match((await first).message, /^Stopped/);
    await until(
      "the kubelet to be back",
      async () => (await inEffect(plain).catch(() => ({})))["nodefs.available"] === "15%",
    );
    await plain.ready();
  }

  async function assertNoTrace(node) {
    const { annotations } = (await cluster.node(node.name)).metadata;
    assert.deepEqual(
      Object.keys(annotations).filter((key) => key.startsWith("berth/")),
      [],
    );
    assert.deepEqual(await cluster.list("/api/v1/namespaces/kube-system/pods"), []);
    assert.equal(existsSync(node.path(STATE)), false);
    assert.doesNotMatch(await node.run("systemctl", "list-units", "--all"), /berth-eviction-undo\./);
    assert.doesNotMatch(String(await readdir(node.path("/etc/systemd/system"))), /berth|wants/);
  }

  before(async function () {
    const reason = whyNoRealNodes();
    if (reason) {
      console.log(`    Skipped: ${reason}.`);
      this.skip();
    }
    cluster = await startTunnelledCluster();
    const files = {
      [KUBELET_ENVIRONMENT]: `KUBELET_EXTRA_ARGS=--config-dir=${DROP_INS}\n`,
      [`${DROP_INS}/10-site.conf`]: `${HEADER}evictionHard: { imagefs.available: 12% }\n`,
    };
    [plain, withDropIns] = await Promise.all([
      cluster.addRealNode({ name: "host-1" }),
      cluster.addRealNode({ name: "host-2", files }),
    ]);
    original = await config(plain);
  });
  after(() => cluster?.stop());

  afterEach(async () => {
    if (original.equals(await config(plain))) return;
    await writeFile(plain.path(KUBELET_CONFIG), original);
    await restart(plain);
    const reserved = ({ capacity, allocatable }) => parseInt(capacity.memory) - parseInt(allocatable.memory);
    await until(
      "the node's status to catch up",
      async () => reserved((await cluster.node(plain.name)).status) === 100 * 1024,
    );
  });

  it("changes one signal and keeps the other four, and destroy restores the file byte for byte", async () => {
    const { mode } = await stat(plain.path(KUBELET_CONFIG));
    const pools = pool([plain, withDropIns], { memoryAvailable: "750Mi" });
    const stack = await newStack(cluster, { image: NODE_IMAGE.name, pools });

    const up = await stack.up(NO_PREVIEW);
    assert.ok(up.ok, up.output);
    assert.match(up.output, /evictionHard memory\.available: 100Mi → 750Mi/);
    const [, from, to] = /allocatable memory: (\d+)Mi → (\d+)Mi \(as a result\)/.exec(up.output);
    assert.equal(from - to, 650);
    assert.deepEqual(await inEffect(plain), { ...DEFAULT_SIGNALS, "memory.available": "750Mi" });
    assert.deepEqual(await inEffect(withDropIns), {
      ...DEFAULT_SIGNALS,
      "memory.available": "750Mi",
      "imagefs.available": "12%",
    });
    assert.deepEqual(await config(withDropIns), original, "where there are drop-ins, the main file is left alone");
    const again = await stack.preview({ args: ["--expect-no-changes"] });
    assert.ok(again.ok, again.output);

    // berth's drop-in hides this one, so only the host can tell that it would take effect.
    const hidden = withDropIns.path(`${DROP_INS}/20-hidden.conf`);
    await writeFile(hidden, `${HEADER}evictionHard: { memory.available: 9999Gi }\n`);
    await fails(stack.destroy(NO_PREVIEW), /would restore memory\.available<9999Gi, .* nothing allocatable on: host-2/);
    assert.equal((await inEffect(withDropIns))["memory.available"], "750Mi");
    await rm(hidden);
    await backdate(withDropIns.path(DROP_INS));

    const destroy = await stack.destroy(NO_PREVIEW);
    assert.ok(destroy.ok, destroy.output);
    assert.deepEqual(await config(plain), original);
    assert.equal((await stat(plain.path(KUBELET_CONFIG))).mode, mode);
    assert.deepEqual(await readdir(withDropIns.path(DROP_INS)), ["10-site.conf"]);
    assert.deepEqual(await inEffect(plain), DEFAULT_SIGNALS);
    for (const node of [plain, withDropIns]) await assertNoTrace(node);
  });

  it("rolls back a config that stops the kubelet with no help from the cluster, and stops there [long]", async () => {
    // An edit that awaits the next restart. It leaves room for the old threshold, and none for the new one.
    const capacity = parseInt((await cluster.node(plain.name)).status.capacity.memory);
    await appendFile(plain.path(KUBELET_CONFIG), `systemReserved: { memory: ${capacity - 500 * 1024}Ki }\n`);
    await backdate(plain.path(KUBELET_CONFIG));
    const [before, nextPid] = [await config(plain), await kubeletPid(withDropIns)];
    const pools = pool([plain, withDropIns], { memoryAvailable: "750Mi" });
    const outcome = evictionStack(cluster)
      .up(pools, { work: { trialSeconds: 6 } })
      .catch((error) => error);

    const log = () => plain.run("journalctl", "--unit=kubelet", "--lines=20");
    await until("the kubelet to fail", async () => /invalid Node Allocatable configuration/.test(await log()));
    await cluster.stopApiServer();
    assert.match(String(await config(plain)), /750Mi/);
    await until("the old file to be back", async () => before.equals(await config(plain)));
    await cluster.startApiServer();

    const { message } = await outcome;
    assert.match(message, /node host-1 were not changed: .*The host has restored the old config/);
    assert.match(message, /invalid Node Allocatable configuration/);
    assert.match(message, /Not touched: host-2/);
    assert.deepEqual(await inEffect(plain), DEFAULT_SIGNALS);
    assert.equal(await kubeletPid(withDropIns), nextPid);
    for (const node of [plain, withDropIns]) await assertNoTrace(node);
  });

  it("fixes drift, activates nobody's pending edit, and takes only its own signals out of a file that has changed since [long]", async () => {
    const stack = evictionStack(cluster);
    const pools = pool(plain, { memoryAvailable: "5%", nodeFsInodesFree: "100000" });
    await stack.up(pools);
    const edit = async (from, to) =>
      writeFile(plain.path(KUBELET_CONFIG), String(await config(plain)).replace(from, to));

    await edit(/.*memory\.available.*\n/, "");
    await restart(plain);
    assert.match((await stack.up(pools)).text, /evictionHard memory\.available: \(none\) → 5% \(drift\)/);
    assert.equal((await inEffect(plain))["memory.available"], "5%");

    await edit('"15%"', '"20%"');
    await appendFile(plain.path(KUBELET_CONFIG), "maxPods: 77 # theirs\n");
    await assert.rejects(stack.up({}), /left it untouched: \S+config\.yaml changed after the kubelet started/);
    assert.notEqual((await configz(cluster, plain.name)).maxPods, 77);
    await restart(plain);
    await stack.up({});
    const { evictionHard, maxPods } = await configz(cluster, plain.name);
    assert.deepEqual(
      { evictionHard, maxPods },
      { evictionHard: { ...DEFAULT_SIGNALS, "imagefs.available": "20%" }, maxPods: 77 },
    );
    assert.match(String(await config(plain)), /# theirs/);
    await assertNoTrace(plain);
  });

  it("rolls a trial back before the kubelet starts on a host that has lost the timer, as in a reboot", async () => {
    const stack = evictionStack(cluster);
    await cutOff(stack, pool(plain, { nodeFsAvailable: "15%" }));
    await plain.run("systemctl", "stop", "berth-eviction-undo.timer", "kubelet");
    await plain.run("systemctl", "daemon-reload");
    await restart(plain);
    assert.deepEqual([await config(plain), await inEffect(plain)], [original, DEFAULT_SIGNALS]);

    await stack.destroy();
    await assertNoTrace(plain);
  });

  it("finishes a change that was cut off, hands it to a renamed component with no restart, and that restores the file [long]", async () => {
    const [old, renamed] = ["old", "new"].map((component) => evictionStack(cluster, { component, allow: [] }));
    const pools = pool(plain, { nodeFsAvailable: "15%" });
    await cutOff(old, pools);
    assert.match((await old.up(pools)).text, /was interrupted/);
    assert.deepEqual(await inEffect(plain), { ...DEFAULT_SIGNALS, "nodefs.available": "15%" });
    assert.deepEqual(await readdir(plain.path(STATE)), ["receipt.json"]);
    const pid = await kubeletPid(plain);

    const writes = await cluster.writesDuring(async () => {
      await renamed.up(pools);
      await old.destroy();
    });
    assert.deepEqual(
      writes.map(({ resource }) => resource),
      ["nodes", "nodes"],
    );
    assert.equal(await kubeletPid(plain), pid);
    assert.equal((await inEffect(plain))["nodefs.available"], "15%");

    await renamed.destroy();
    assert.deepEqual(await config(plain), original);
    await assertNoTrace(plain);
  });

  it("says at once when its pod cannot start, and leaves no claim that a destroy would have to undo", async () => {
    const up = evictionStack(cluster).up(pool(plain, { memoryAvailable: "750Mi" }), {
      work: { image: "No/Such//Name" },
    });
    await assert.rejects(up, /pod cannot start on node host-1: InvalidImageName.*\nSet berth:image/);
    await assertNoTrace(plain);
  });

  it("leaves a host untouched whose kubelet has a flag that overrides the file", async () => {
    await writeFile(plain.path(KUBELET_ENVIRONMENT), "KUBELET_EXTRA_ARGS=--eviction-hard=memory.available<200Mi\n");
    await restart(plain);
    const pid = await kubeletPid(plain);

    await assert.rejects(
      evictionStack(cluster).up(pool(plain, { memoryAvailable: "750Mi" })),
      /left it untouched: .*--eviction-hard/,
    );
    assert.deepEqual(await config(plain), original);
    assert.equal(await kubeletPid(plain), pid);
    await assertNoTrace(plain);
  });
});
