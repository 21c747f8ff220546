import assert from "node:assert/strict";
import { mock } from "node:test";
import { unmeasured } from "../../../features/nodeservice/contract/disk-lists.ts";
import { KEEPER_KEYS, withoutFootprint } from "../../../features/nodeservice/contract/footprint.ts";
import { readPublished } from "../../../features/nodeservice/contract/published.ts";
import { ELSEWHERE, USES } from "../../../features/nodeservice/contract/shared-disks.ts";
import { nodeserviceSchema } from "../../../features/nodeservice/schema.ts";
import { fingerprintOf } from "../../../programs/agent/linux/fingerprint.ts";
import { Publisher } from "../../../programs/agent/publisher.ts";
import { CENSUS_MS, watchSharing } from "../../../programs/keeper/nodeservice/sharing.ts";

describe("a disk's fingerprint", () => {
  const WWN = "naa.6000c29c72d5ee1a9b0e4f3a6d21c870";

  it("is missing for the IDs that recur on every machine", () => {
    const recurring = [
      { wwid: "t10.ATA_QEMU_HARDDISK_QM00013", serial: "QM00013" },
      { wwid: "nvme.1b36-6465616462656566-51454d55204e564d65204374726c-00000001", serial: "deadbeef" },
      { wwid: "nvme.1ae0-6e766d655f63617264-6e766d655f63617264-00000009", serial: "nvme_card" },
      ...["eui.5254000000000001", "naa.5000000000000101", "eui.0100000000000000"].map((wwid) => ({ wwid })),
      ...["drive-scsi1-2-3-4", "local-ssd-0", "VMware_NVME_0000", "0123456789ABCDEF"].map((serial) => ({ serial })),
      {},
    ];
    assert.deepEqual(recurring.filter(fingerprintOf), []);
  });

  it("is the same wherever a disk is attached, through whichever controller", () => {
    for (const [here, there] of [
      [
        { wwid: WWN, serial: "CTRL4711" },
        { wwid: WWN, serial: "CTRL4712" },
      ],
      [
        { wwid: WWN, serial: "VMware_NVME_0000", isDrive: true },
        { wwid: WWN, serial: "VMware_NVME_0001", isDrive: true },
      ],
      [{ serial: "6b5f0c22-71d1-4e2a-9" }, { serial: "6b5f0c22-71d1-4e2a-9" }],
    ]) {
      assert.equal(fingerprintOf(here), fingerprintOf(there) ?? "one");
    }
  });

  it("differs for the drives of a batch that has one WWID", () => {
    const [one, other] = ["S4EW1234", "S4EW1235"].map((serial) => fingerprintOf({ wwid: WWN, serial, isDrive: true }));
    assert.notEqual(one, other);
  });
});

/** Nodes, with the writing halves of their agents and of a keeper's replicas. */
class Fleet {
  nodes = new Map();
  notices = [];
  writes = 0;
  #scans = new Map();
  #replicas = [];
  #settings;

  constructor(disks = {}) {
    this.#settings = nodeserviceSchema.parse({ disks });
  }

  /** Each disk is a fingerprint, or that and why it is not free. */
  attach(name, ...disks) {
    const judged = disks.map((each) => {
      const [fingerprint, reason] = [each].flat();
      return { path: `/dev/${fingerprint}`, id: fingerprint, fingerprint, class: "hdd", size: 1, reason };
    });
    this.#scans.set(name, { claims: [], disks: judged });
    if (!this.nodes.has(name))
      this.nodes.set(name, { metadata: { name, annotations: { "berth/local-volumes": "[]" } } });
  }

  stopAgent(name) {
    this.#scans.delete(name);
    this.nodes.set(name, unmeasured(this.nodes.get(name), "boot"));
  }

  /** Gives what it does with a node. It has listed the nodes once `listed` resolves. */
  async startReplica(listed = Promise.resolve()) {
    const { signal } = new AbortController();
    const replica = watchSharing({ nodes: this.nodes, revisit() {}, revisitAll: () => listed, signal });
    this.#replicas.push(replica);
    await Promise.resolve();
    return replica;
  }

  #store(name, annotations) {
    this.writes++;
    return this.nodes.set(name, { metadata: { name, annotations } }).get(name);
  }

  async publish(name) {
    const node = this.nodes.get(name);
    const send = async (method, _path, { metadata }) =>
      method === "PATCH" && this.#store(name, { ...node.metadata.annotations, ...metadata.annotations });
    const setting = { machine: { bootId: "boot" }, version: "1", settings: this.#settings };
    const publisher = new Publisher({ ...setting, api: { send }, log() {} });
    publisher.observe(node);
    await publisher.publish({ scan: this.#scans.get(name), hasKeeper: true });
  }

  #keep() {
    for (const replica of this.#replicas) {
      for (const [name, live] of this.nodes) {
        const { node, notices = [] } = replica(live);
        if (node !== live) this.#store(name, node.metadata.annotations);
        this.notices.push(...notices.map(({ message }) => `${name}: ${message}`));
      }
    }
  }

  /** Gives each node's free disks, once all are content. */
  async settle() {
    for (let [before, rounds] = [-1, 0]; before !== this.writes; rounds++) {
      assert.ok(rounds < 10, "the agents and the keeper fight");
      before = this.writes;
      for (const name of this.#scans.keys()) if (this.nodes.has(name)) await this.publish(name);
      this.#keep();
      mock.timers.tick(CENSUS_MS.batch);
      this.#keep();
    }
    return [...this.nodes.values()].map(({ metadata }) =>
      metadata.annotations["hpe.com/hddlist"].replaceAll("/dev/", ""),
    );
  }
}

describe("a disk that several nodes have", () => {
  let fleet;
  const reasonsOn = (name) => readPublished(fleet.nodes.get(name)).disks.map(({ reason }) => reason);
  const system = (fingerprint) => [fingerprint, USES.system];

  async function start(settings) {
    fleet = new Fleet(settings);
    await fleet.startReplica();
    await fleet.startReplica();
    fleet.attach("a", "own-a", "both");
    fleet.attach("b", "own-b", "both");
  }

  beforeEach(async () => {
    mock.timers.enable({ apis: ["setTimeout", "setInterval"] });
    await start();
  });
  afterEach(() => mock.timers.reset());

  it("is free on none of them, with a reason and one Event on each, and other nodes are not written", async () => {
    fleet.attach("c", "own-c");
    assert.deepEqual(await fleet.settle(), ["own-a", "own-b", "own-c"]);
    assert.deepEqual(reasonsOn("a"), [undefined, ELSEWHERE.shared]);
    assert.deepEqual(
      fleet.notices.map((notice) => notice.match(/^\w|(?<= as )\/\S+/g).join()),
      ["a,/dev/both.", "b,/dev/both."],
    );
    assert.equal(fleet.writes, 3 + 2 + 2);
  });

  it("is recorded under a key that the keeper may write, and that a destroy removes", async () => {
    await fleet.settle();
    const node = fleet.nodes.get("a");
    assert.ok(
      "berth/shared-disks" in node.metadata.annotations && KEEPER_KEYS.annotations.includes("berth/shared-disks"),
    );
    assert.deepEqual(withoutFootprint(node).metadata.annotations, {});
  });

  it("is free again once the other node has lost it, or is deleted", async () => {
    await fleet.settle();
    fleet.attach("b", "own-b");
    assert.deepEqual(await fleet.settle(), ["own-a,both", "own-b"]);
    fleet.attach("b", "both");
    assert.deepEqual(await fleet.settle(), ["own-a", ""]);
    fleet.nodes.delete("b");
    mock.timers.tick(CENSUS_MS.recount);
    assert.deepEqual(await fleet.settle(), ["own-a,both"]);
  });

  it("is free with allowShared, until a volume names it on one node, even while that node is down", async () => {
    await start({ allowShared: true });
    assert.deepEqual(await fleet.settle(), ["own-a,both", "own-b,both"]);
    fleet.attach("b", "own-b", ["both", USES.claimed]);
    assert.deepEqual(await fleet.settle(), ["own-a", "own-b"]);
    fleet.stopAgent("b");
    await fleet.startReplica();
    assert.deepEqual(await fleet.settle(), ["own-a", ""]);
    assert.deepEqual(reasonsOn("a"), [undefined, ELSEWHERE.inUse]);
    fleet.attach("b", "own-b", "both");
    assert.deepEqual(await fleet.settle(), ["own-a,both", "own-b,both"]);
  });

  it("keeps its record under a replica that is still listing the nodes, or has not counted the latest report", async () => {
    await fleet.settle();
    const [recorded, other] = [fleet.nodes.get("a"), fleet.nodes.get("b")];
    fleet.nodes.delete("b");
    const listing = await fleet.startReplica(new Promise(() => undefined));
    listing(recorded);
    mock.timers.tick(CENSUS_MS.recount + CENSUS_MS.batch);
    assert.equal(listing(recorded).node, recorded);

    await fleet.settle();
    const behind = await fleet.startReplica();
    fleet.nodes.set("b", other).set("a", recorded);
    assert.equal(behind(recorded).node, recorded);
  });

  it("is taken for a copy if all clones of one machine have it, and no other node", async () => {
    for (const name of ["a", "b"]) fleet.attach(name, system("template"), "copy", "of-two");
    fleet.attach("c", system("template"), "copy");
    assert.deepEqual(await fleet.settle(), ["copy", "copy", "copy"]);
    fleet.attach("c", system("another"), "copy");
    assert.deepEqual(await fleet.settle(), ["of-two", "of-two", ""]);
  });

  it("is not one that a single node reports twice", async () => {
    fleet.attach("b", "controller", "controller");
    assert.deepEqual(await fleet.settle(), ["own-a,both", "controller,controller"]);
  });
});
