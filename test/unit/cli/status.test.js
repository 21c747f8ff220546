import assert from "node:assert/strict";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { execa } from "execa";
import { findDefaultsOff } from "../../../programs/cli/status/defaults-off.ts";
import { STATUS_FINDINGS } from "../../../programs/cli/status/findings.ts";
import { reportOn } from "../../../programs/cli/status/node-report.ts";
import { statusPage } from "../../../programs/cli/status/page.ts";
import { nodeFindings } from "../../../programs/cli/status/problems.ts";
import { statusText } from "../../../programs/cli/status/table.ts";
import { findingText, worded } from "../../../core/report/text.ts";
import { discoverOdf } from "../../../features/addons/odf/discover.ts";
import { driverServedBy } from "../../../features/addons/odf/parts.ts";
import { nodeObject } from "../../../sandbox/cluster/nodes.ts";
import { freshInstall } from "../../../sandbox/stand-ins/odf/fresh-install.ts";
import { findProgram } from "../../../sandbox/tools/programs.js";
import { memoryWorld, OCS, odfStack, RELEASES, XYZ } from "../../support/odf-world.js";
import { statusOf } from "../../support/status.js";

const inWords = (finding) => worded(finding, STATUS_FINDINGS);
const worldWith = (options) => memoryWorld(freshInstall(options));

describe("whether a driver can serve a node", () => {
  const tainted = nodeObject({ name: "n", taints: [{ key: "xyz", value: "true", effect: "NoSchedule" }] });

  async function rbdOn(node, { world = worldWith({}), pod } = {}) {
    const discovery = await discoverOdf(world.api);
    const { metadata, spec } = discovery.workloads.find((each) => driverServedBy(each)?.includes(".rbd."));
    const own = { name: "plugin", namespace: metadata.namespace, labels: spec.selector.matchLabels };
    const pods = pod ? [{ metadata: own, spec: { nodeName: "n" }, status: pod }] : [];
    return statusOf({ nodes: [node], pods, discovery }).nodes[0].storage.find(({ driver }) => driver.includes(".rbd."));
  }
  const READY = { conditions: [{ type: "Ready", status: "True" }] };

  for (const [release, object] of Object.entries({
    4.14: "ConfigMap rook-ceph-operator-config (data.CSI_PLUGIN_TOLERATIONS)",
    4.18: "StorageCluster ocs-storagecluster (spec.placement.csi-plugin.tolerations)",
    4.21: "Driver openshift-storage.rbd.csi.ceph.com (spec.nodePlugin.tolerations)",
  })) {
    it(`names the taint and the object that lacks the toleration on ${release}, though an old pod is Ready`, async () => {
      const coverage = await rbdOn(tainted, { world: worldWith({ release }), pod: READY });
      assert.deepEqual(
        [coverage.state, coverage.taints, coverage.object],
        ["blocked", ["xyz=true:NoSchedule"], object],
      );
    });
  }

  it("sends the reader to the pool or to ODF's operators, by whether ODF's settings have the toleration", async () => {
    const world = worldWith({});
    const before = await discoverOdf(world.api);
    await odfStack(world).up({ odf: { tolerations: [XYZ] } });
    const notPassedOn = { ...(await discoverOdf(world.api)), workloads: before.workloads };

    const cureIn = (discovery) =>
      statusOf({ nodes: [tainted], discovery, pools: { a: { nodes: "n" } } }).findings[0].cure;
    assert.match(cureIn(before), /missing from Driver .* List the taint under taints or tolerate of pool a,/);
    assert.match(cureIn(notPassedOn), /missing from DaemonSet .* check why ODF's operators have not applied it/);
  });

  it("is ready only with a Ready pod, and gives the reason otherwise", async () => {
    const node = nodeObject({ name: "n", taints: [{ key: "node.kubernetes.io/unschedulable", effect: "NoSchedule" }] });
    const crashing = { containerStatuses: [{ state: { waiting: { reason: "CrashLoopBackOff" } } }] };
    assert.equal((await rbdOn(node, { pod: READY })).state, "ready");
    assert.equal((await rbdOn(node, { pod: crashing })).reason, "its pod is not Ready (CrashLoopBackOff)");
    assert.equal((await rbdOn(node)).state, "failing");
  });

  it("is unknown on a node that is down, unless a taint blocks it anyway", async () => {
    const down = { status: { conditions: [{ type: "Ready", status: "Unknown" }] } };
    assert.equal((await rbdOn(nodeObject({ name: "n", ...down }), { pod: READY })).state, "unknown");
    assert.equal((await rbdOn({ ...tainted, ...down })).state, "blocked");
  });
});

describe("ODF's defaults that are switched off", () => {
  async function found(world) {
    const { odf, workloads } = await discoverOdf(world.api);
    return findDefaultsOff(odf, workloads).map(inWords).map(findingText).join("\n");
  }
  const place = (world, placement) => world.edit("StorageCluster", "", { spec: { placement } });

  for (const release of RELEASES) {
    it(`are none on a new ${release}, nor after berth has given it a toleration`, async () => {
      const world = worldWith({ release, topology: true, hostNetwork: true, nfs: true });
      assert.equal(await found(world), "");
      await odfStack(world).up({ odf: { tolerations: [XYZ] } });
      assert.equal(await found(world), "");
    });
  }

  it("include the anti-affinity and the toleration that a placement key replaced up to 4.19", async () => {
    const world = worldWith({ release: "4.18" });
    place(world, { mds: { tolerations: [XYZ] }, rgw: { tolerations: [XYZ, OCS], podAntiAffinity: {} } });
    const text = await found(world);
    assert.match(text, /spec.placement.mds switches off ODF's default podAntiAffinity.\n {2}Set .*rook_file_system/);
    assert.match(
      text,
      /default toleration node.ocs.openshift.io\/storage=true:NoSchedule is switched off by: spec.placement.mds\./,
    );
    assert.doesNotMatch(text, /rgw/);
  });

  for (const [release, isOff] of Object.entries({ 4.14: true, 4.19: true, "4.20": false })) {
    it(`${isOff ? "include" : "leave out"} the anti-affinity of the mons under a mon key on ${release}`, async () => {
      const world = worldWith({ release });
      place(world, { mon: { tolerations: [XYZ] } });
      const cure = /^On .*, spec.placement.mon switches off .*\n {2}Set spec.placement.mon.podAntiAffinity to (.*)$/;
      const [, value] = cure.exec(await found(world)) ?? [];
      if (!isOff) return assert.equal(await found(world), "");
      assert.match(value, /^{"requiredDuring.*"rook-ceph-mon"/);
      place(world, { mon: { podAntiAffinity: JSON.parse(value) } });
      assert.equal(await found(world), "");
    });
  }

  it("leave out that of the mons in a stretch cluster, which has none", async () => {
    const world = worldWith({ release: "4.18", mode: "stretch" });
    place(world, { mon: { tolerations: [XYZ] } });
    assert.equal(await found(world), "");
  });

  it("include that toleration on early builds of 4.20 only", async () => {
    const [early, fixed] = ["4.20.0", "4.20"].map((release) => worldWith({ release }));
    for (const world of [early, fixed]) place(world, { mds: { tolerations: [XYZ] } });
    assert.match(await found(early), /default toleration .* spec.placement.mds.tolerations/);
    assert.equal(await found(fixed), "");
  });

  it("include all placement where a key is empty, and the topology that a Driver's block hides", async () => {
    const world = worldWith({ release: "4.20", topology: true });
    place(world, { mds: {} });
    world.edit("Driver", "rbd", { spec: { nodePlugin: { tolerations: [OCS, XYZ] } } });
    const text = await found(world);
    assert.match(text, /empty keys of the StorageCluster: spec.placement.mds\./);
    assert.match(
      text,
      /Driver openshift-storage.rbd.csi.ceph.com, spec.nodePlugin switches off ODF's default topology/,
    );
    assert.doesNotMatch(text, /cephfs/);
  });
});

describe("what a nodeservice that is not berth's has reported", () => {
  function reportOf(values) {
    const annotations = Object.fromEntries(Object.entries(values).map(([key, value]) => [`hpe.com/${key}`, value]));
    return reportOn(nodeObject({ name: "n", annotations }));
  }

  it("shows each free disk once, with no size, and warns that berth has not checked it", () => {
    const nodeservice = reportOf({
      ...{ hddlist: "", sddlist: "/dev/sdb", ssdlist: "/dev/sdb, /dev/sdc", nvmelist: "/dev/nvme0n1" },
      ...{ fulldisklist: "/dev/sda:100G,/dev/sdb=1Ti", validationerrors: "errors" },
    });
    const nodes = [{ name: "n", ready: true, pools: [], labels: {}, taints: [], storage: [], addOns: [], nodeservice }];
    const status = {
      context: "c",
      time: "",
      drivers: [],
      addOns: [],
      pools: [],
      nodes,
      findings: nodeFindings(nodes).map(inWords),
    };
    assert.match(
      statusText(status),
      /^n +nvme0n1,sdb,sdc +failed [^]*validationerrors is errors[^]*out of date, on: n/m,
    );
    assert.match(statusPage(status), /3 of 4<\/b> disks are free<[^]*title="ssd: free" *>sdb</);
  });

  it("has a validation only where the annotations tell of one", () => {
    const outcome = (values) => reportOf({ hddlist: "/dev/sdb", ...values }).validation?.status;
    assert.equal(outcome({}), undefined);
    assert.equal(outcome({ validationerrors: "none" }), "passed");
    assert.equal(outcome({ validationstatus: "validated" }), "passed");
    assert.equal(outcome({ validationstatus: "validating", validationerrors: "none" }), "validating");
    assert.equal(reportOf({ rack: "r1" }), undefined);
  });
});

describe("text from the cluster in berth status", () => {
  const TEXT = `"><img src=x onerror=alert(1)></style><script>document.title='x'</script>\u001b[2J\n'`;
  const disk = { path: TEXT, id: TEXT, class: "ssd", size: 2 ** 40 };
  const node = {
    ...{
      name: TEXT,
      ready: true,
      pools: [TEXT],
      rack: TEXT,
      labels: { [TEXT]: TEXT },
      taints: [TEXT],
      isStranded: true,
      misplaced: [{ kind: TEXT, namespace: TEXT, name: TEXT, pods: 2, reason: TEXT }],
    },
    nodeservice: { disks: [disk, { ...disk, reason: TEXT }], validation: { status: "failed", reasons: [TEXT] } },
    storage: [{ driver: TEXT, state: "failing", reason: TEXT }],
    addOns: [{ name: TEXT, state: "blocked", reason: TEXT, isNeeded: true }],
    kubelet: { evictionHard: { [TEXT]: TEXT } },
  };
  const status = {
    ...{ context: TEXT, stack: TEXT, time: "2026-01-01T00:00:00Z", odf: { namespace: TEXT }, drivers: [TEXT] },
    addOns: [TEXT],
    pools: [{ name: TEXT, odf: "mount", nodes: 1 }],
    nodes: [node],
    findings: [{ level: "refusal", topic: "coverage", message: TEXT, names: [TEXT], cure: TEXT }],
  };

  it("stays on its line of the table, with no control character", () => {
    const text = statusText(status);
    assert.doesNotMatch(text.replaceAll("\n", ""), /\p{Cc}/u);
    assert.equal(text.split("\n").length, 8);
  });

  it("adds no tag and no attribute to the page", () => {
    const tagsIn = (page) => page.match(/<[^>]*>/g).map((tag) => tag.replace(/"[^"]*"/g, ""));
    const harmless = JSON.parse(JSON.stringify(status).replaceAll(JSON.stringify(TEXT), '"word"'));
    assert.deepEqual(tagsIn(statusPage(status)), tagsIn(statusPage(harmless)));
  });

  const chromium = findProgram("chromium");
  (chromium ? it : it.skip)("is text in a browser too (needs chromium on PATH)", async () => {
    const folder = await mkdtemp(join(tmpdir(), "berth-page-"));
    try {
      await writeFile(join(folder, "status.html"), statusPage(status));
      const { stdout } = await execa(chromium, [
        ...[
          "--headless",
          "--disable-gpu",
          "--no-first-run",
          "--disable-background-networking",
          "--disable-component-update",
        ],
        ...[
          "--disable-sync",
          "--disable-quic",
          "--host-resolver-rules=MAP * ~NOTFOUND",
          `--user-data-dir=${folder}/profile`,
        ],
        ...(process.getuid() === 0 ? ["--no-sandbox"] : []),
        ...["--dump-dom", pathToFileURL(join(folder, "status.html")).href],
      ]);
      assert.doesNotMatch(stdout.replace(/="[^"]*"/g, ""), /<(img|script)/);
      assert.match(stdout, /<th>"&gt;&lt;img src=x/);
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  });
});
