import assert from "node:assert/strict";
import { coverageOf, driversUsedBy, findPlugins } from "../../../core/storage/index.ts";
import { claiming, csiNode, node, pod, TAINT, workload } from "../../support/impact.js";

const KUBELET = "/var/lib/kubelet";
const FLAG = "--kubelet-registration-path";
const NO_DEFAULTS = { namespaces: new Map() };

const hostPaths = (...paths) => paths.map((path, index) => ({ name: `v${index}`, hostPath: { path } }));
const socketIn = (directory) => `${KUBELET}/plugins/${directory}/csi.sock`;
const REGISTRY = hostPaths(`${KUBELET}/plugins_registry/`);
const literal = (path) => ({ containers: [{}, { args: ["--v=2", `${FLAG}=${path}`] }], volumes: REGISTRY });
const variable = (value, volumes = REGISTRY) => ({
  containers: [
    { env: [{ name: "SOCKET", value: socketIn("another-container") }] },
    { args: [`${FLAG}=$(SOCKET)`], env: [{ name: "NODE" }, { name: "SOCKET", value }] },
  ],
  volumes,
});
const windowsSocket = (driver) => String.raw`C:\\var\\lib\\kubelet\\plugins\\${driver}\\csi.sock`;
const on = (os, spec) => ({ ...spec, nodeSelector: { os } });

/** `specs` are by the DaemonSet's name, and `running` has their nodes. `registered` has the drivers of each node. */
function pluginsOf(specs, csiDrivers, { running = {}, registered = {}, volumes = [] } = {}) {
  const daemonSets = Object.entries(specs).map(([name, spec]) => workload(`csi/${name}`, spec));
  const pods = Object.entries(running).flatMap(([owner, nodes]) =>
    nodes.map((name) => pod(`csi/${owner}-${name}`, name, {}, { kind: "DaemonSet", owner })),
  );
  const csiNodes = Object.entries(registered).map(([name, drivers]) => [
    name,
    csiNode(
      name,
      drivers.map((driver) => ({ name: driver })),
    ),
  ]);
  const claims = volumes.map((driver) => [driver, { volume: { spec: { csi: { driver } } } }]);
  return findPlugins({ daemonSets, csiDrivers }, { pods, csiNodes: new Map(csiNodes), claims: new Map(claims) });
}

function found(...args) {
  const nameOf = ({ daemonSet, isInferred }) => daemonSet.metadata.name + (isInferred ? "?" : "");
  return Object.fromEntries([...pluginsOf(...args)].map(([driver, plugins]) => [driver, plugins.map(nameOf)]));
}

describe("a CSI driver's node plugin", () => {
  const withEnv = (env, args) => ({ containers: [{ env, args }] });
  const NAMED = {
    "EBS, by a variable": ["ebs.csi.aws.com", variable(socketIn("ebs.csi.aws.com"))],
    "Azure Disk, by a variable": ["disk.csi.azure.com", variable(socketIn("disk.csi.azure.com"))],
    "Azure Disk on Windows, with doubled backslashes and no hostPath": [
      "disk.csi.azure.com",
      variable(windowsSocket("disk.csi.azure.com"), []),
    ],
    "GCE PD, by a literal": ["pd.csi.storage.gke.io", literal(socketIn("pd.csi.storage.gke.io"))],
    "Trident, by a variable": ["csi.trident.netapp.io", variable(socketIn("csi.trident.netapp.io"))],
    "HPE, by a variable": ["csi.hpe.com", variable(socketIn("csi.hpe.com"))],
    "Ceph, by a literal": ["rook-ceph.rbd.csi.ceph.com", literal(socketIn("rook-ceph.rbd.csi.ceph.com"))],
    "Longhorn, under another root": ["driver.longhorn.io", literal("/data/k/plugins/driver.longhorn.io/csi.sock")],
    "Portworx, by a literal": ["pxd.portworx.com", literal(socketIn("pxd.portworx.com"))],
    "LVM Storage, which has no registrar": [
      "topolvm.io",
      { containers: [{}], volumes: [...REGISTRY, ...hostPaths(`${KUBELET}/plugins/topolvm.io/node`)] },
    ],
    "a flag whose value is the next argument, made of two variables": [
      "a.example.com",
      withEnv(
        [
          { name: "D", value: "a.example.com" },
          { name: "P", value: socketIn("$(D)") },
        ],
        [FLAG, "$(P)"],
      ),
    ],
    "one that names its driver only in a flag": [
      "a.example.com",
      { containers: [{ args: ["--drivername=a.example.com", `${FLAG}=${socketIn("short")}`] }] },
    ],
  };
  for (const [which, [driver, spec]] of Object.entries(NAMED)) {
    it(`is found for ${which}`, () => {
      assert.deepEqual(found({ node: spec, other: {} }, [driver, "unused"]), { [driver]: ["node"], unused: [] });
    });
  }

  it("is found for each operating system, as with vSphere", () => {
    const driver = "csi.vsphere.vmware.com";
    const specs = {
      linux: on("linux", variable(socketIn(driver))),
      windows: on("windows", variable(windowsSocket(driver))),
    };
    assert.deepEqual(found(specs, [driver]), { [driver]: ["linux", "windows"] });
  });

  it("is found for a driver that only a CSINode or a volume knows", () => {
    const specs = { one: literal(socketIn("one")), two: literal(socketIn("two")) };
    assert.deepEqual(found(specs, [], { registered: { a: ["one"] }, volumes: ["two"] }), {
      one: ["one"],
      two: ["two"],
    });
  });

  it("is not a DaemonSet that merely mounts the kubelet's directories", () => {
    const specs = { backup: { containers: [{}], volumes: hostPaths(`${KUBELET}/pods`, `${KUBELET}/plugins/a`) } };
    assert.deepEqual(found(specs, ["a"]), { a: [] });
  });

  describe("that never names its driver", () => {
    const [NFS, SECRETS] = ["nfs.csi.k8s.io", "secrets-store.csi.k8s.io"];
    const specs = { nfs: variable(socketIn("csi-nfsplugin")), secrets: literal(socketIn("csi-secrets-store")) };

    it("is told by where its pods run, as with NFS and Secrets Store, and a device plugin is not taken for it", () => {
      const running = { nfs: ["a", "b", "c"], secrets: ["a", "b"], devices: ["c"] };
      const registered = { a: [NFS, SECRETS], b: [NFS, SECRETS], c: [NFS], stale: [NFS] };
      assert.deepEqual(found({ ...specs, devices: { volumes: REGISTRY } }, [], { running, registered }), {
        [NFS]: ["nfs?"],
        [SECRETS]: ["secrets?"],
      });
    });

    it("is told for each operating system", () => {
      const running = { nfs: ["a", "b"], windows: ["w"] };
      const registered = { a: [NFS], b: [NFS], w: [NFS] };
      assert.deepEqual(found({ nfs: specs.nfs, windows: specs.nfs }, [], { running, registered }), {
        [NFS]: ["nfs?", "windows?"],
      });
    });

    it("is any of those that tie, or of all where no CSINode lists the driver", () => {
      const both = { [NFS]: ["nfs?", "secrets?"], [SECRETS]: ["nfs?", "secrets?"] };
      const running = { nfs: ["a"], secrets: ["a"] };
      assert.deepEqual(found(specs, [], { running, registered: { a: [NFS, SECRETS] } }), both);
      assert.deepEqual(found(specs, [NFS, SECRETS], { running }), both);
    });
  });
});

describe("a driver's coverage of a node", () => {
  const stateOn = (plugins, ...args) => coverageOf(plugins.get("d"), node(...args), NO_DEFAULTS).state;

  it("is that of the DaemonSet that is meant for the node", () => {
    const specs = { linux: on("linux", literal(socketIn("d"))), windows: on("windows", literal(socketIn("d"))) };
    const plugins = pluginsOf(specs, ["d"], { running: { windows: ["w"] } });
    assert.equal(stateOn(plugins, "w", { os: "windows" }), "ready");
    assert.equal(stateOn(plugins, "a", { os: "linux" }), "failing");
    assert.equal(stateOn(plugins, "w", { os: "windows" }, TAINT), "blocked");
    assert.equal(stateOn(plugins, "z", { os: "z" }), "excluded");
    assert.equal(stateOn(pluginsOf({}, ["d"]), "a"), "missing");
  });

  it("is the worst among DaemonSets that may each be the plugin", () => {
    const specs = { one: literal(socketIn("1")), two: literal(socketIn("2")) };
    assert.equal(stateOn(pluginsOf(specs, ["d"], { running: { one: ["a"] } }), "a"), "failing");
  });
});

describe("the drivers that a pod uses", () => {
  const usedBy = (spec, claims = {}, migrated) => {
    const annotations = migrated && { "storage.alpha.kubernetes.io/migrated-plugins": migrated };
    const csiNodes = new Map([["a", csiNode("a", [], annotations)]]);
    return driversUsedBy(pod("app/p", "a", spec), { claims: new Map(Object.entries(claims)), csiNodes });
  };
  const inline = (source) => ({ volumes: [{ name: "v", ...source }] });
  const bound = (spec) => ({ volume: { spec } });
  const unbound = (provisioner) => ({ storageClass: { provisioner } });

  it("are a bound claim's volume's, whatever its class says", () => {
    assert.deepEqual(usedBy(claiming("c"), { "app/c": { ...unbound("e"), ...bound({ csi: { driver: "d" } }) } }), [
      "d",
    ]);
  });

  it("are the provisioner of an unbound or ephemeral claim's class", () => {
    assert.deepEqual(usedBy(claiming("c"), { "app/c": unbound("d") }), ["d"]);
    assert.deepEqual(usedBy(inline({ ephemeral: {} }), { "app/p-v": unbound("d") }), ["d"]);
    assert.deepEqual(usedBy(claiming("c"), { "app/c": unbound("kubernetes.io/aws-ebs") }), ["ebs.csi.aws.com"]);
    assert.deepEqual(usedBy(claiming("c"), { "app/c": unbound("kubernetes.io/no-provisioner") }), []);
  });

  it("are an inline volume's", () => assert.deepEqual(usedBy(inline({ csi: { driver: "d" } })), ["d"]));

  const IN_TREE = {
    awsElasticBlockStore: "ebs.csi.aws.com",
    gcePersistentDisk: "pd.csi.storage.gke.io",
    azureDisk: "disk.csi.azure.com",
    azureFile: "file.csi.azure.com",
    cinder: "cinder.csi.openstack.org",
    vsphereVolume: "csi.vsphere.vmware.com",
    portworxVolume: "pxd.portworx.com",
  };
  for (const [kind, driver] of Object.entries(IN_TREE)) {
    it(`are ${driver} for ${kind}, in a pod or in a volume`, () => {
      assert.deepEqual(usedBy(inline({ [kind]: {} })), [driver]);
      assert.deepEqual(usedBy(claiming("c"), { "app/c": bound({ [kind]: {} }) }), [driver]);
    });
  }

  it("are only the migrated ones, where the CSINode lists them", () => {
    const migrated = "kubernetes.io/aws-ebs,kubernetes.io/cinder";
    assert.deepEqual(usedBy(inline({ cinder: {} }), {}, migrated), ["cinder.csi.openstack.org"]);
    assert.deepEqual(usedBy(inline({ portworxVolume: {} }), {}, migrated), []);
  });

  it("are none for what the kubelet mounts itself", () => {
    for (const kind of ["local", "hostPath", "nfs", "iscsi", "fc"])
      assert.deepEqual(usedBy(claiming("c"), { "app/c": bound({ [kind]: {} }) }), []);
  });
});
