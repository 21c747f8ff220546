import assert from "node:assert/strict";
import { requestOf } from "../../../kube/requests.ts";
import { changesOn, checkDiskFloor, checkNode } from "../../../features/thresholds/limits.ts";
import { membersOf } from "../../../features/thresholds/members.ts";
import { ownWayOf, routeOf } from "../../../features/thresholds/platforms.ts";
import { KUBELET_DEFAULTS } from "../../../features/thresholds/contract/signals.ts";
import { THRESHOLD_FINDINGS } from "../../../features/thresholds/findings.ts";
import { lineOf } from "../../../core/report/groups.ts";
import { changeText, findingText, worded } from "../../../core/report/text.ts";

const GI = 1024 ** 3;

/** A node with the kubelet's defaults in effect and 1Gi of memory reserved. Sizes are in Gi. */
function caseOf(
  wanted,
  { name = "a", memory = 16, memoryFree = memory / 2, disk = 100, diskFree = disk / 2, soft = {} } = {},
) {
  const capacity = { memory: `${memory}Gi`, "ephemeral-storage": `${disk}Gi` };
  const allocatable = { memory: `${(memory - 1) * 1024 - 100}Mi`, "ephemeral-storage": `${disk * 0.9}Gi` };
  const fs = { availableBytes: diskFree * GI, inodes: 6_000_000, inodesFree: 5_000_000 };
  return {
    node: { metadata: { name }, status: { capacity, allocatable } },
    wanted,
    inEffect: { hard: KUBELET_DEFAULTS, soft },
    usage: { memory: { availableBytes: memoryFree * GI }, fs },
  };
}

const said = (findings) =>
  findings.map((finding) => `${finding.level}: ${findingText(worded(finding, THRESHOLD_FINDINGS))}`).join("\n");
const verdict = (...args) => said(checkNode(caseOf(...args)));

describe("thresholds against a node", () => {
  it("pass where there is room", () => {
    assert.equal(
      verdict({ "memory.available": "750Mi", "nodefs.available": "15%", "nodefs.inodesFree": "500000" }),
      "",
    );
  });

  it("are refused where, with what is reserved, they leave nothing allocatable", () => {
    assert.match(verdict({ "memory.available": "15Gi" }, { memoryFree: 15.5 }), /^refusal: .*nothing allocatable/);
    assert.equal(verdict({ "memory.available": "15359Mi" }, { memoryFree: 15.5 }), "");
    assert.match(verdict({ "nodefs.available": "100Gi" }), /^refusal: .*nothing allocatable/);
  });

  it("are checked against capacity even if the kubelet cannot be asked", () => {
    const { node } = caseOf({});
    assert.match(said(checkNode({ node, wanted: { "memory.available": "16Gi" } })), /nothing allocatable/);
    assert.equal(said(checkNode({ node, wanted: { "memory.available": "1Gi" } })), "");
  });

  it("are refused where the node is past them, as when storage has filled the root disk", () => {
    assert.match(verdict({ "nodefs.available": "15%" }, { disk: 453, diskFree: 58 }), /^refusal: .*evict pods at once/);
    assert.match(verdict({ "memory.available": "2Gi" }, { memoryFree: 1.9 }), /^refusal: .*evict pods at once/);
    assert.match(verdict({ "nodefs.inodesFree": "5500000" }), /^refusal: .*evict pods at once/);
  });

  it("are refused where the pods' share of memory is past them, however much of the reserve is free", () => {
    const withPods = (value, free) => {
      const item = caseOf({ "memory.available": value }, { memoryFree: 2.5 });
      const memory = { availableBytes: free * GI, workingSetBytes: (15 - free) * GI };
      const systemContainers = [
        { name: "kubelet", memory: { availableBytes: 0 } },
        { name: "pods", memory },
      ];
      return said(checkNode({ ...item, usage: { ...item.usage, systemContainers } }));
    };
    assert.match(withPods("2Gi", 1.9), /^refusal: .*evict pods at once/);
    assert.equal(withPods("2Gi", 2), "");
    assert.match(withPods("10%", 1.49), /^refusal: .*evict pods at once/);
    assert.equal(withPods("10%", 1.5), "");
  });

  it("cannot rise above what a storage system has left free on a shared disk", () => {
    assert.match(verdict({ "nodefs.available": "15%" }, { diskFree: 10.5 }), /^refusal/);
  });

  it("are no obstacle on a node under pressure that has them already", () => {
    assert.equal(verdict({ "nodefs.available": "10%" }, { diskFree: 5 }), "");
  });

  it("are refused if they count more inodes than the disk has", () => {
    assert.match(verdict({ "nodefs.inodesFree": "104857600" }), /^refusal/);
  });

  it("get a warning for an inode count that protects next to nothing", () => {
    assert.match(verdict({ "nodefs.inodesFree": "1" }), /^warning: .*below the kubelet's default, 5%/);
  });

  it("get a warning on the nodes where a percentage overtakes a soft threshold in bytes", () => {
    const soft = { "memory.available": "500Mi" };
    assert.equal(verdict({ "memory.available": "5%" }, { memory: 8, soft }), "");
    assert.match(verdict({ "memory.available": "5%" }, { memory: 16, soft }), /^warning: .*soft threshold of 500Mi/);
  });

  it("must be 10% of each disk when given as a size, and the refusal has the smallest that passes", () => {
    const floor = (value) =>
      said(
        checkDiskFloor([8, 120, 1000].map((disk) => caseOf({ "nodefs.available": value }, { name: `d${disk}`, disk }))),
      );
    assert.match(floor("1Gi"), /^refusal: .*: d120, d1000\.\n.*Set at least 100Gi/);
    assert.match(floor("1Mi"), /d8, d120, d1000/);
    assert.match(floor("102399Mi"), /: d1000\./);
    assert.equal(floor("100Gi"), "");
    assert.equal(floor("10%"), "");
  });

  const shown = (...args) => changesOn(caseOf(...args), "wanted").map((change) => changeText(lineOf(change)));

  it("show what a percentage costs on a large disk", () => {
    assert.deepEqual(shown({ "nodefs.available": "15%", "memory.available": "100Mi" }, { disk: 1000 }), [
      "evictionHard nodefs.available: 10% → 15%",
      "allocatable ephemeral-storage: 900Gi → 850Gi (as a result)",
    ]);
  });

  it("show a small cost on a large node to the mebibyte", () => {
    assert.equal(
      shown({ "memory.available": "120Mi" }, { memory: 65 })[1],
      "allocatable memory: 65436Mi → 65416Mi (as a result)",
    );
  });
});

describe("a pod's memory request", () => {
  const memoryRequestOf = (spec) => requestOf(spec, "memory");
  const asking = (memory, more) => ({ resources: { requests: { memory } }, ...more });

  it("counts sidecars and overhead, and an init container only at its peak", () => {
    const containers = [asking("1Gi"), {}, asking("1Gi")];
    const sidecar = asking("1Gi", { restartPolicy: "Always" });
    assert.equal(
      memoryRequestOf({ containers, initContainers: [asking("2Gi"), sidecar], overhead: { memory: "1Gi" } }),
      4 * GI,
    );
    assert.equal(memoryRequestOf({ containers, initContainers: [sidecar, asking("5Gi")] }), 6 * GI);
  });
});

describe("pools that overlap", () => {
  const nodes = [{ metadata: { name: "a" } }];

  it("add up their thresholds", () => {
    const { members, findings } = membersOf([
      { name: "one", nodes, eviction: { memoryAvailable: "1Gi" } },
      { name: "two", nodes, eviction: { memoryAvailable: "1Gi", nodeFsAvailable: "15%" } },
    ]);
    assert.deepEqual([members[0].wanted, findings], [{ "memory.available": "1Gi", "nodefs.available": "15%" }, []]);
  });

  it("are refused if they disagree, naming node, signal and both pools", () => {
    const pools = ["1Gi", "2Gi"].map((memoryAvailable, index) => ({
      name: `p${index}`,
      nodes,
      eviction: { memoryAvailable },
    }));
    assert.match(
      said(membersOf(pools).findings),
      /^refusal: Pool p0 wants memory\.available<1Gi, but pool p1 wants 2Gi on: a\./,
    );
  });
});

describe("the route to a node", () => {
  const route = ({ labels, ...nodeInfo }, openShift = false) =>
    routeOf({ metadata: { labels }, status: { nodeInfo } }, openShift);
  const aks = { "kubernetes.azure.com/agentpool": "pool1" };

  it("is chosen from the cluster", () => {
    assert.equal(route({ kubeletVersion: "v1.33.1-eks-1", osImage: "Amazon Linux 2023" }).via, "hosts");
    assert.equal(route({ osImage: "Red Hat Enterprise Linux CoreOS 418" }, true).via, "openshift");
    assert.equal(route({ labels: aks }).via, "aks");
  });

  it("is never through the files of an OpenShift node, whatever its operating system", () => {
    const node = { osImage: "CentOS Stream CoreOS 9.0", labels: { "node.openshift.io/os_id": "scos" } };
    assert.equal(route(node).platform, "hosted OpenShift");
  });

  for (const [platform, node, ownWay] of [
    [
      "k3s",
      { kubeletVersion: "v1.33.1+k3s1" },
      /rancher\/k3s\/agent.*flag that overrides every file.*no memory or inode threshold/,
    ],
    ["RKE2", { kubeletVersion: "v1.33.1+rke2r1" }, /rancher\/rke2\/agent/],
    ["k0s", { kubeletVersion: "v1.33.1+k0s" }, /evictionHard, not eviction-hard/],
    ["Talos", { osImage: "Talos (v1.10.0)" }, /machine\.kubelet\.extraConfig/],
    [
      "Karpenter",
      { labels: { "karpenter.sh/nodepool": "default", ...aks } },
      /EC2NodeClass.*all five eviction signals/,
    ],
    ["GKE", { labels: { "cloud.google.com/gke-nodepool": "default" } }, /evictionSoft/],
    ["Bottlerocket", { osImage: "Bottlerocket OS 1.40.0" }, /settings\.kubernetes\.eviction-hard/],
    ["hosted OpenShift", { osImage: "Red Hat Enterprise Linux CoreOS 418" }, /NodePool/],
    ["Windows", { operatingSystem: "windows", labels: aks }, /kubernetes\.io\/os=linux/],
  ]) {
    it(`is none on ${platform}, whose own way is given`, () => {
      assert.equal(route(node).platform, platform);
      assert.match(ownWayOf(platform), ownWay);
    });
  }
});
