import assert from "node:assert/strict";
import { addOnWorld } from "../../support/addon-world.js";
import { stackOn } from "../../support/in-process.js";
import {
  assertRefused,
  AT_ONCE,
  isTainted,
  keysOf,
  start,
  TAINT,
  tainting,
  TOLERATION,
} from "../../support/keep-hazards.js";
import { INFRA, keeping, SCANNER } from "../../support/kept-add-ons.js";
import { nodePlugin } from "../../support/workloads.js";

function daemonSet(id, metadata = {}, pod = {}) {
  const [namespace, name] = id.split("/");
  const template = { metadata: { labels: { app: name } }, spec: { containers: [{ name }], ...pod } };
  const spec = { selector: { matchLabels: { app: name } }, template };
  return { apiVersion: "apps/v1", kind: "DaemonSet", metadata: { name, namespace, ...metadata }, spec };
}

describe("keep, on stand-in operators in memory,", () => {
  it("writes to no add-on unasked, and names the word that would keep it", async () => {
    const { world, stack } = start(["dns"], { objects: [daemonSet("logs/agent")] });
    const { text } = await stack.up(keeping([]));
    assert.deepEqual(world.writes, ["update Node infra-1", "update Node infra-2"]);
    assert.match(text, /openshift-dns\/dns-default will no longer be scheduled.*\n.*keep: \[dns\]/);
    assert.match(text, /keep: \[logs\/agent\]/);
  });

  it("ends the warning for an add-on under keepOff", async () => {
    const { stack } = start(["dns", "scanner"]);
    assert.deepEqual((await stack.preview(keeping([], undefined, { keepOff: ["dns", "scanner"] }))).codes, []);
  });

  it("writes nothing where the DaemonSet tolerates the taint already, or the taint only prefers", async () => {
    for (const [addOn, taint] of Object.entries({ trident: "a:NoSchedule", dns: "a:PreferNoSchedule" })) {
      const { world, stack, original } = start([addOn]);
      await stack.up(keeping(addOn, taint));
      assert.deepEqual([world.snapshot(), isTainted(world)], [original, true]);
    }
  });

  it("takes storage for every CSI driver with all that it needs, and for nothing else", async () => {
    const { world, stack } = start(["rook", "longhorn", "hpe-csi", "lvms", "dns", "local-storage"]);
    await stack.up(keeping("storage"), AT_ONCE);
    const kinds = [...new Set(world.writes.map((write) => write.split(" ")[1]))];
    assert.deepEqual(kinds, ["ConfigMap", "Setting", "DaemonSet", "HPECSIDriver", "LVMCluster", "Node"]);
  });

  it("patches DaemonSets that nobody owns, and tells two of one name apart", async () => {
    const { world, stack } = start([], { objects: ["a/agent", "b/agent", "c/agent"].map((id) => daemonSet(id)) });
    await stack.up(keeping(["a/*", "b/agent"]));
    assert.deepEqual(
      ["a", "b", "c"].map((each) => keysOf(world, `${each}/agent`)),
      [["dedicated"], ["dedicated"], []],
    );
    await stack.up(keeping("b/agent"));
    assert.deepEqual(
      ["a", "b"].map((each) => keysOf(world, `${each}/agent`)),
      [[], ["dedicated"]],
    );
  });

  it("refuses an unknown operator's DaemonSet, with the lines to fill in", async () => {
    const { pools } = keeping("scanner-system/*");
    await assertRefused(
      start(["scanner"]),
      { pools },
      /berth:addons: \{ scanner-agent: \{ daemonSets: \[scanner-system\/scanner-agent\], object: \{ apiVersion: scanner.example\/v1, kind: Scanner, namespace: scanner-system, name: "default" \}/,
    );
    const labelled = daemonSet("scanner-system/x", { labels: { "app.kubernetes.io/managed-by": "x-operator" } });
    await assertRefused(start([], { objects: [labelled] }), { pools }, /belongs to an operator/);
    const openShifts = daemonSet("scanner-system/x", { annotations: { "operator.openshift.io/spec-hash": "1" } });
    await assertRefused(start([], { objects: [openShifts] }), { pools }, /belongs to an operator/);
  });

  it("says that OpenShift's ingress canary cannot be kept, and neither patches it nor waits for it", async () => {
    const { world, stack } = start(["router"]);
    assert.match((await stack.up(keeping("openshift-*/*"), AT_ONCE)).text, /cannot keep \S+ingress-canary/);
    assert.deepEqual(world.writes, ["update Node infra-1", "update Node infra-2"]);
  });

  it("suggests only keepOff for the ingress canary", async () => {
    const { text } = await start(["router"]).stack.preview(keeping([]));
    assert.match(text, /keepOff: \[openshift-ingress-canary\/ingress-canary\].* no setting for tolerations/);
    assert.doesNotMatch(text, /keep: |tolerations: \[/);
  });

  it("refuses an add-on of the stack's own whose object is not there", async () => {
    const scanner = { ...SCANNER, object: { ...SCANNER.object, name: "typo" } };
    await assertRefused(start(["scanner"]), { ...keeping("scanner"), addons: { scanner } }, /no Scanner typo of/);
  });

  it("undoes an add-on of the stack's own that has left the config", async () => {
    const { world, stack, original } = start(["scanner"]);
    await stack.up(keeping("scanner"));
    await stack.up({});
    assert.deepEqual(world.snapshot(), original);
    assert.equal((await stack.up({})).inventory.addOns, undefined);
  });

  it("warns of a word that stands for nothing on this cluster", async () => {
    const { text } = await start([]).stack.preview(keeping(["logging", "a/b", "storage"]));
    assert.deepEqual(text.match(/keeps \S+/g), ["keeps logging,", "keeps a/b,"]);
  });

  it("names the line for a taint of somebody else's that keeps the add-on off", async () => {
    const { text } = await start(["dns"], { nodes: tainting(/infra/) }).stack.preview(
      keeping("dns", "mine:NoSchedule"),
    );
    assert.match(
      text,
      /keeps dns off these nodes of pool infra: infra-1, infra-2.*\n.*tolerate: \["dedicated=infra:NoSchedule"\]/,
    );
  });

  it("restates the default that an exporter's toleration of the same key displaces", async () => {
    const { world, stack } = start(["logging"]);
    await stack.up(keeping("logging", "node-role.kubernetes.io/master:NoExecute"));
    const { tolerations } = world.placement()["openshift-logging/logfilesmetricexporter"];
    const effects = tolerations.filter(({ key }) => key.endsWith("/master")).map(({ effect }) => effect);
    assert.deepEqual(effects.sort(), ["NoExecute", "NoSchedule"]);
  });

  it("names the nodes that a network add-on leaves, whose default toleration cannot be restated", async () => {
    const ownerReferences = [{ kind: "NetworkAddonsConfig", name: "cluster" }];
    const older = daemonSet(
      "network/older",
      { ownerReferences },
      { tolerations: [{ operator: "Exists", effect: "NoSchedule" }] },
    );
    const { stack } = start(["virtualization"], { nodes: tainting(/worker-1/), objects: [older] });
    const settings = keeping("virtualization", "mine:NoSchedule");
    assert.match((await stack.preview(settings)).text, /replaces the default ones of DaemonSet .*nodes: .*worker-1/);
    const other = { nodes: "worker-1", tolerate: TAINT, keep: "virtualization" };
    assert.doesNotMatch((await stack.preview({ pools: { ...settings.pools, other } })).text, /replaces .*worker-1/);
  });

  it("keeps a restated default for as long as a second stack, or somebody's own toleration, needs it", async () => {
    const { world, stack } = start(["dns"]);
    const second = stackOn(world.api, "berth/second");
    const keys = () => keysOf(world, "openshift-dns/dns-default");
    await stack.up(keeping("dns"));
    await second.up(keeping("dns", "second:NoSchedule"));
    await stack.destroy();
    assert.deepEqual(keys(), ["node-role.kubernetes.io/master", "second"]);

    const tolerations = [...world.find("DNS").spec.nodePlacement.tolerations, { key: "theirs", operator: "Exists" }];
    world.edit("DNS", "default", { spec: { nodePlacement: { tolerations } } });
    assert.deepEqual((await second.up(keeping("dns", "second:NoSchedule"))).changes, []);
    await second.destroy();
    assert.deepEqual(keys(), ["node-role.kubernetes.io/master", "theirs"]);
  });

  it("shows a list that somebody has emptied as drift, and restates the default again", async () => {
    const { world, stack } = start(["dns"]);
    await stack.up(keeping("dns"));
    world.edit("DNS", "default", { spec: { nodePlacement: null } });
    assert.match((await stack.up(keeping("dns"))).text, /dedicated=infra:NoSchedule \(drift\)/);
    assert.deepEqual(keysOf(world, "openshift-dns/dns-default"), ["node-role.kubernetes.io/master", "dedicated"]);
  });

  it("finds its entries after a lost state, and asks before it undoes one that the config no longer has", async () => {
    const { world, stack, original } = start(["dns", "metallb"]);
    await stack.up(keeping(["dns", "metallb"]));
    stack.inventory = undefined;
    await assert.rejects(stack.up(keeping("dns")), /on MetalLB/);
    await stack.up(keeping("dns"), { allow: "leftovers" });
    await stack.destroy();
    assert.deepEqual(world.snapshot(), original);
  });

  it("holds the taint back while the operator passes nothing on, and says so", async () => {
    const { world, stack } = start(["dns"]);
    world.pause();
    await assert.rejects(
      stack.up(keeping("dns"), AT_ONCE),
      /dns-default \(its operator has not passed on .* from DNS default\)/,
    );
    assert.ok(!isTainted(world));
    world.resume();
    await stack.up(keeping("dns"));
    assert.ok(isTainted(world));
  });

  it("lists no nodes or pods while it waits for an operator, and no CSINodes once nothing changes", async () => {
    const world = addOnWorld(["hpe-csi"]);
    const kinds = new Set();
    function list(from, options) {
      if (world.writes.length > 0) kinds.add(from.kind);
      return world.api.list(from, options);
    }
    const stack = stackOn({ ...world.api, list });
    world.pause();
    await assert.rejects(stack.up(keeping("storage"), AT_ONCE), /its operator has not passed on/);
    assert.deepEqual([...kinds], ["DaemonSet"]);

    world.resume();
    await stack.up(keeping("storage"));
    kinds.clear();
    await stack.preview(keeping("storage"));
    assert.deepEqual(
      ["CSIDriver", "CSINode", "Pod"].filter((kind) => kinds.has(kind)),
      ["CSIDriver"],
    );
  });

  it("finds a plugin whose driver only the CSINodes know", async () => {
    const plugin = { apiVersion: "apps/v1", kind: "DaemonSet", ...nodePlugin("disks", "disk.example") };
    const spec = { drivers: [{ name: "disk.example" }] };
    const csiNode = { apiVersion: "storage.k8s.io/v1", kind: "CSINode", metadata: { name: "infra-1" }, spec };
    const { world, stack } = start([], { objects: [plugin, csiNode] });
    await stack.up(keeping("storage"), AT_ONCE);
    assert.equal(world.writes[0], "update DaemonSet disks");
  });

  it("names the likely cause where Kubernetes makes no pod for a node that the DaemonSet fits", async () => {
    const { api } = addOnWorld(["logging"]);
    const list = async (...query) => (await api.list(...query)).filter(({ spec }) => spec?.nodeName !== "infra-1");
    await assert.rejects(
      stackOn({ ...api, list }).up(keeping("logging"), AT_ONCE),
      /collector on infra-1 \(it has no pod there; if that lasts, .* node selector of its namespace/,
    );
  });

  it("refuses an operator that is told to stand still", async () => {
    const started = start(["logging"]);
    started.world.edit("ClusterLogForwarder", "collector", { spec: { managementState: "Unmanaged" } });
    await assertRefused(started, keeping("logging"), /managementState is Unmanaged in: ClusterLogForwarder collector/);
  });

  it("refuses to lift the toleration of a CSI plugin from under a volume", async () => {
    const { world, stack } = start(["hpe-csi"], { nodes: tainting(/infra/) });
    await stack.up(keeping("storage", [], { tolerate: TAINT }));
    const volumes = [{ name: "data", csi: { driver: "csi.hpe.com" } }];
    const spec = { nodeName: "infra-1", tolerations: [TOLERATION], volumes };
    world.add({ apiVersion: "v1", kind: "Pod", metadata: { name: "db", namespace: "shop" }, spec });
    await assert.rejects(stack.destroy(), /CSI plugin of csi.hpe.com could no longer run on some nodes.*shop\/db/);
  });

  describe("for NVIDIA's driver", () => {
    it("needs consent to evictions where the operator upgrades it, for an undo too", async () => {
      const started = start(["gpu-operator"]);
      await assertRefused(started, keeping("gpu-operator"), /upgrade of its driver.*nvidia-driver-daemonset/);
      await started.stack.up(keeping("gpu-operator"), { allow: "evictions" });
      await assert.rejects(started.stack.destroy(), /upgrade of its driver/);
    });

    it("goes by the policy of an NVIDIADriver, which is on unless it says otherwise", async () => {
      const { world, stack } = start([{ name: "gpu-operator", autoUpgrade: false, perPoolDriver: true }]);
      assert.match((await stack.preview(keeping("gpu-operator"))).text, /upgrade of its driver/);
      world.edit("NVIDIADriver", "default", { spec: { upgradePolicy: { autoUpgrade: false } } });
      await stack.up(keeping("gpu-operator"), AT_ONCE);
    });

    it("needs none, and waits for no restart, where it does not", async () => {
      const { text } = await start([{ name: "gpu-operator", autoUpgrade: false }]).stack.up(
        keeping("gpu-operator"),
        AT_ONCE,
      );
      assert.match(text, /of gpu-operator will restart/);
      assert.doesNotMatch(text, /nvidia-driver/);
    });
  });

  for (const addOn of ["lvms", "local-storage"]) {
    describe(`for ${addOn}, which takes blank disks,`, () => {
      const tolerating = (keep, more) => keeping(keep, [], { tolerate: TAINT, ...more });
      const unnamed = addOn === "lvms" ? "storage" : "*/diskmaker-manager";

      it("opens no further node unless the pool names the add-on", async () => {
        const started = start([addOn], { nodes: tainting(/infra/) });
        await assertRefused(started, tolerating(unnamed), /could take the blank disks .*: infra-1, infra-2/);
        assert.match(
          (await started.stack.up(tolerating(addOn))).text,
          /can take the blank disks of these nodes: infra-1, infra-2/,
        );
      });

      it("opens no node outside of that pool", () =>
        assertRefused(start([addOn], { nodes: tainting(/worker-1/) }), keeping(addOn), /could take .*: worker-1\./));

      it("opens no node that is yet to join", () => {
        const settings = tolerating(unnamed, { selector: `${INFRA}=later`, mayBeEmpty: true });
        return assertRefused(start([addOn]), settings, /any node that joins pool infra/);
      });

      it("writes nothing under keepOff", async () => {
        const { world, stack } = start([addOn], { nodes: tainting(/infra/) });
        await stack.up(tolerating(unnamed, { keepOff: addOn }));
        assert.deepEqual(world.writes, []);
      });
    });
  }

  it("opens no node to LVM Storage that the same run gives the label, or another taint", async () => {
    const nodeSelector = { nodeSelectorTerms: [{ matchExpressions: [{ key: "disks", operator: "Exists" }] }] };
    const options = { nodes: tainting(/infra/) };
    const labelling = keeping("storage", [], { tolerate: TAINT, labels: { disks: "local" } });
    await assertRefused(start([{ name: "lvms", nodeSelector }], options), labelling, /could take .*: infra-1, infra-2/);
    const replacing = keeping("storage", "new:NoSchedule", { remove: { taints: "dedicated" } });
    await assertRefused(start(["lvms"], options), replacing, /could take .*: infra-1, infra-2/);
  });

  describe("for Longhorn", () => {
    it("says that attached volumes hold the change up, and taints only once it is applied", async () => {
      const { world, stack } = start([{ name: "longhorn", attached: true }]);
      assert.match(
        (await stack.preview(keeping("storage"))).text,
        /only while no volume is attached, and it has 1 attached/,
      );
      await assert.rejects(
        stack.up(keeping("storage"), AT_ONCE),
        /longhorn-csi-plugin \(its operator has not passed on/,
      );
      assert.ok(!isTainted(world));
      assert.match((await stack.preview(keeping("storage"))).text, /only while no volume is attached/);
      world.edit("Volume", "data", { status: { state: "detached" } });
      await stack.up(keeping("storage"), AT_ONCE);
      assert.ok(isTainted(world));
    });

    it("does not take a toleration that is on its way out for a default", async () => {
      const { world, stack } = start(["longhorn"]);
      await stack.up(keeping("longhorn"));
      world.edit("Volume", "data", { status: { state: "attached" } });
      await stack.destroy();
      await stackOn(world.api).up(keeping("longhorn"), AT_ONCE);
      assert.equal(world.find("Setting").value, "dedicated=infra:NoSchedule");
    });

    it("refuses where its default settings would overwrite what somebody has set", async () => {
      const started = start([
        { name: "longhorn", value: "a:NoSchedule", defaults: "taint-toleration: a:NoSchedule\n" },
      ]);
      started.world.edit("Setting", "taint-toleration", { value: "a:NoSchedule; b=c:NoExecute" });
      await assertRefused(started, keeping("longhorn"), /has b=c:NoExecute, and the ConfigMap/);
    });
  });

  it("ends an undo only once the operator has taken it up, so that the next up sees no default in it", async () => {
    const { world, stack } = start(["dns"]);
    await stack.up(keeping("dns"));
    world.pause();
    const undo = stack.destroy().then(() => keysOf(world, "openshift-dns/dns-default"));
    setTimeout(world.resume, 50);
    assert.deepEqual(await undo, ["node-role.kubernetes.io/master"]);
  });

  it("does not take its own toleration for a default where Rook goes on with a deleted key", async () => {
    const { world, stack } = start([{ name: "rook", release: "1.17" }]);
    await stack.up(keeping("rook"));
    world.edit("ConfigMap", "rook-ceph-operator-config", { data: { CSI_PLUGIN_TOLERATIONS: null } });
    await stack.up(keeping("rook", "renamed:NoSchedule"), AT_ONCE);
    assert.deepEqual(keysOf(world, "rook-ceph/csi-rbdplugin"), ["renamed"]);
  });

  it("says so if Rook does not take an undo up", async () => {
    const { world, stack } = start([{ name: "rook", release: "1.17" }]);
    await stack.up(keeping("rook"));
    world.pause();
    const { warnings } = await stack.destroy(AT_ONCE);
    assert.deepEqual(
      warnings.map(({ code }) => code),
      ["undoNotTaken"],
    );
    assert.equal(world.find("ConfigMap", "rook-ceph-operator-config").data.CSI_PLUGIN_TOLERATIONS, undefined);
  });
});
