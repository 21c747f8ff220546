import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { withEmptyRecord, withoutFootprint } from "../../features/nodeservice/contract/footprint.ts";
import { Api } from "../../sandbox/cluster/api.ts";
import { agentRunner } from "../../sandbox/stand-ins/agent-runner.ts";
import { runBundle, tokenOf } from "../../sandbox/stand-ins/bundles.ts";
import { KEEPER_RUNNER } from "../../sandbox/stand-ins/keeper-runner.ts";
import { until, useCluster } from "../support/cluster.js";
import { AGENTS, deployKeeper, nodeserviceOn } from "../support/nodeservice.js";

const SCAN_MS = 25;
const KEEPERS = "/api/v1/namespaces/berth-system/pods";
const AGENT = "system:serviceaccount:hpe-nodesvc:berth-nodeservice";
const hdd = (name) => ({ name, size: 2 ** 40, class: "hdd" });

describe("the nodeservice's agent and keeper, on fixture disks and the real API server", () => {
  let cluster, nodeservice, disks;
  const graceMs = { agent: 2500, volume: 100 };
  const config = { pools: { storage: { selector: "role=storage", compute: false, rackFromLabel: "zone" } } };
  const annotationsOf = async (name) => (await cluster.node(name)).metadata.annotations ?? {};
  const shows = (key, value, name = "one") =>
    until(`${key} to be "${value}"`, async () => (await annotationsOf(name))[`hpe.com/${key}`] === value, 20);
  const edit = (metadata) => cluster.patch("/api/v1/nodes/one", { metadata });
  const podOn = async (name) => (await cluster.list(`${AGENTS}?fieldSelector=spec.nodeName=${name}`))[0];
  const requestsOfAgents = async (action) =>
    (await cluster.requestsDuring(action)).filter(({ user }) => user === AGENT);
  const requestsOfBoth = async (action) =>
    (await cluster.requestsDuring(action)).filter(({ user }) => user === AGENT || user.includes("berth-keeper"));
  const patchesDuring = async (action) =>
    (await requestsOfBoth(action)).filter(({ verb, resource }) => verb === "patch" && resource === "nodes");

  async function stopAgent(name) {
    const { metadata } = await podOn(name);
    await cluster.delete(`${AGENTS}/${metadata.name}`);
    await until("the agent to go", async () => (await podOn(name))?.metadata.uid !== metadata.uid, 20);
  }

  const addVolume = (name, source, host) =>
    cluster.create("/api/v1/persistentvolumes", {
      metadata: { name },
      spec: {
        ...{ capacity: { storage: "1Ti" }, accessModes: ["ReadWriteOnce"], ...source },
        nodeAffinity: {
          required: {
            nodeSelectorTerms: [
              { matchExpressions: [{ key: "kubernetes.io/hostname", operator: "In", values: [host] }] },
            ],
          },
        },
      },
    });

  async function deleteVolume(name) {
    await cluster.delete(`/api/v1/persistentvolumes/${name}`);
    await cluster.patch(`/api/v1/persistentvolumes/${name}`, { metadata: { finalizers: null } }).catch(() => undefined);
  }

  /** Each value that a node's list of hard disks has during an action. */
  async function listsDuring(name, action) {
    const lists = new Set();
    const stop = await cluster.watch("/api/v1/nodes", ({ metadata }) => {
      if (metadata.name === name) lists.add(metadata.annotations?.["hpe.com/hddlist"] ?? "");
    });
    await action();
    stop();
    return lists;
  }

  async function restart(name) {
    await stopAgent(name);
    await until("a new agent to be Ready", async () => (await podOn(name))?.status.containerStatuses?.[0].ready);
  }

  before(async () => {
    disks = () => [hdd("sdb")];
    const runner = agentRunner({ disksOf: (name) => disks(name), scanEveryMs: SCAN_MS });
    const keeper = { ...KEEPER_RUNNER, run: (pod, container) => runBundle(pod, container, { graceMs }) };
    const taints = [{ key: "theirs", effect: "NoExecute", timeAdded: "2027-01-01T00:00:00Z" }];
    cluster = await useCluster({ nodes: [{ name: "one", taints }, { name: "two" }], runners: [runner, keeper] });
    nodeservice = await nodeserviceOn(cluster, { hasKeeper: true });
    await deployKeeper(cluster);
    await nodeservice.up(config);
  });
  afterEach(async () => {
    disks = () => [hdd("sdb")];
    await shows("hddlist", "/dev/sdb");
  });

  it("sends nothing at rest, and writes nothing when it restarts (node-feature-discovery 1752)", async () => {
    // One replica of the keeper may still be starting its watches.
    const atRest = await requestsOfBoth(() => sleep(20 * SCAN_MS));
    assert.deepEqual(
      atRest.filter(({ user, resource }) => user === AGENT || resource === "nodes"),
      [],
    );
    assert.deepEqual(await patchesDuring(() => restart("one")), []);
  });

  it("watches its own Node and the keeper, and lists nothing", async () => {
    const requests = await requestsOfAgents(() => restart("one"));
    const reads = new Set(requests.map(({ verb, resource, name }) => `${verb} ${resource} ${name ?? ""}`));
    assert.deepEqual([...reads].sort(), ["watch deployments ", "watch nodes one"]);
  });

  it("shows a disk that is added, taken into use or removed", async () => {
    disks = () => [hdd("sdc"), hdd("sdb")];
    await shows("hddlist", "/dev/sdb,/dev/sdc");
    disks = () => [{ ...hdd("sdc"), holds: "has a signature: xfs" }, hdd("sdb")];
    await shows("hddlist", "/dev/sdb");
    disks = () => [];
    await shows("fulldisklist", "");
  });

  it("lists a disk that both nodes have on neither, until one of them has lost it [long]", async () => {
    disks = (name) => [hdd("sdb"), { ...hdd(name === "one" ? "sdc" : "sdd"), fingerprint: "same" }];
    for (const name of ["one", "two"]) {
      await until("the reason", async () => (await annotationsOf(name))["berth/disks"].includes("same WWID"), 20);
      assert.equal((await annotationsOf(name))["hpe.com/hddlist"], "/dev/sdb");
    }
    assert.match(await cluster.kubectl("describe", "node", "one"), /Warning +DiskShared .* as \/dev\/sdc\./);
    disks = (name) => [hdd("sdb"), ...(name === "one" ? [{ ...hdd("sdc"), fingerprint: "same" }] : [])];
    await shows("hddlist", "/dev/sdb,/dev/sdc");
    await until("the record to go", async () => !(await annotationsOf("two"))["berth/shared-disks"], 20);
  });

  it("empties the lists when a scan fails, and says why in an Event", async () => {
    disks = () => assert.fail("lsblk is broken");
    await shows("validationerrors", "errors");
    const annotations = await annotationsOf("one");
    assert.deepEqual([annotations["hpe.com/hddlist"], annotations["hpe.com/status"]], ["", "unavailable"]);
    await until("an Event", async () =>
      /Warning +ValidationFailed .*lsblk is broken/.test(await cluster.kubectl("describe", "node", "one")),
    );
  });

  it("brings back whatever somebody removes or falsifies, its own record too", async () => {
    const before = (await cluster.node("one")).metadata;
    const annotations = { "hpe.com/rack": null, "berth/defaults": null, "hpe.com/sddlist": "/dev/sda" };
    await edit({ labels: { "hpe.com/compute": null }, annotations });
    await shows("sddlist", "");
    await shows("rack", "rack1");
    const after = (await cluster.node("one")).metadata;
    assert.deepEqual([after.labels, after.annotations], [before.labels, before.annotations]);
  });

  it("lets the topology follow the rack", async () => {
    await edit({ annotations: { "hpe.com/rack": "r7" } });
    await shows("nodetopology", "/r7/one");
  });

  it("empties the lists after a reboot with no agent's help, and validates once there is one", async () => {
    const release = cluster.holdPods(({ spec }) => spec.nodeName === "one");
    const patches = await patchesDuring(async () => {
      await stopAgent("one");
      await cluster.patch("/api/v1/nodes/one/status", { status: { nodeInfo: { bootID: "another" } } });
      await shows("hddlist", "");
      release();
      await shows("hddlist", "/dev/sdb");
    });
    const written = patches.map(
      ({
        user,
        body: {
          metadata: { labels, annotations },
        },
      }) => [user === AGENT, labels, annotations["hpe.com/hddlist"], annotations["hpe.com/validationstatus"]].join(),
    );
    // Both replicas may try.
    assert.deepEqual([...new Set(written)], ["false,,,validating", "true,,/dev/sdb,validated"]);
  });

  it("empties the lists of a node whose agent is gone, says so, and has them back with the agent", async () => {
    const release = cluster.holdPods(({ spec }) => spec.nodeName === "one");
    await stopAgent("one");
    await shows("hddlist", "");
    assert.equal((await annotationsOf("two"))["hpe.com/hddlist"], "/dev/sdb");
    await until("an Event", async () =>
      (await cluster.list("/api/v1/namespaces/default/events")).some(({ message }) => /no Ready agent/.test(message)),
    );
    release();
  });

  it("gives a node that joins its pool's values, and never the default first", async () => {
    const patches = await patchesDuring(async () => {
      await cluster.addNode({ name: "late", labels: { role: "storage", zone: "c" } });
      await shows("validationstatus", "validated", "late");
    });
    assert.deepEqual(
      new Set(patches.flatMap(({ body }) => body.metadata.labels?.["hpe.com/compute"] ?? [])),
      new Set(["false"]),
    );
    assert.deepEqual(
      new Set(patches.flatMap(({ body }) => body.metadata.annotations["hpe.com/nodetopology"] ?? [])),
      new Set(["/c/late"]),
    );
  });

  it("loses nobody's write while they edit the node, and changes no label (node-feature-discovery 2408)", async () => {
    const keys = Array.from({ length: 20 }, (_, index) => `theirs-${index}`);
    const patches = await patchesDuring(async () => {
      for (const key of keys) await edit({ annotations: { [key]: "x", "hpe.com/hddlist": null } });
      await shows("hddlist", "/dev/sdb");
    });
    assert.deepEqual(Object.keys(await annotationsOf("one")).filter((key) => keys.includes(key)).length, keys.length);
    assert.deepEqual(
      patches.filter(({ body }) => body.metadata.labels || !body.metadata.resourceVersion),
      [],
    );
  });

  it("rules out a volume's disk on its node alone, also once that is re-created, until the volume has gone", async () => {
    disks = () => [{ ...hdd("sdb"), aliases: ["/dev/disk/by-id/b"] }, hdd("sdc")];
    await shows("hddlist", "/dev/sdb,/dev/sdc", "late");
    await addVolume("raw", { local: { path: "/dev/disk/by-id/b" } }, "late");
    await shows("hddlist", "/dev/sdc", "late");
    await shows("hddlist", "/dev/sdb,/dev/sdc", "two");
    assert.deepEqual((await nodeservice.plan(config)).changes, []);

    const lists = await listsDuring("late", async () => {
      await cluster.delete("/api/v1/nodes/late");
      await cluster.addNode({ name: "late" });
      await shows("hddlist", "/dev/sdc", "late");
    });
    assert.deepEqual(lists, new Set(["", "/dev/sdc"]));

    await deleteVolume("raw");
    await shows("hddlist", "/dev/sdb,/dev/sdc", "late");
  });

  it("lists no disk while the keeper is down, and never that of a volume made meanwhile", async () => {
    disks = () => [hdd("sdb"), hdd("sdc")];
    await shows("hddlist", "/dev/sdb,/dev/sdc", "two");
    const release = cluster.holdPods(({ metadata }) => metadata.namespace === "berth-system");
    for (const { metadata } of await cluster.list(KEEPERS)) await cluster.delete(`${KEEPERS}/${metadata.name}`);
    await shows("hddlist", "", "two");
    const lists = await listsDuring("two", async () => {
      await addVolume("meanwhile", { hostPath: { path: "/dev/sdc" } }, "two");
      release();
      await shows("hddlist", "/dev/sdb", "two");
    });
    assert.ok(lists.has("") && ![...lists].some((list) => list.includes("sdc")), [...lists].join(" "));
  });

  it("does not take back the values that berth release has let go of", async () => {
    await cluster.replace("/api/v1/nodes/two", withEmptyRecord(await cluster.node("two")));
    await cluster.patch("/api/v1/nodes/two", { metadata: { annotations: { "hpe.com/hddlist": null } } });
    await shows("hddlist", "/dev/sdb", "two");
    assert.equal(withoutFootprint(await cluster.node("two")).metadata.labels["hpe.com/compute"], "true");
  });

  it("corrects the lists after an outage of the API server, and watches again", async () => {
    await cluster.stopApiServer();
    disks = () => [hdd("sdc")];
    await cluster.startApiServer();
    await shows("hddlist", "/dev/sdc");
    await edit({ annotations: { "hpe.com/rack": "r8" } });
    await shows("nodetopology", "/r8/one");
  });

  it("holds the keeper to the nodeservice's keys, and to reading volumes and the agents' pods", async () => {
    const [pod] = await cluster.list(KEEPERS);
    const api = new Api(
      cluster.server,
      readFileSync(cluster.plane.certificateFile, "utf8"),
      await tokenOf(cluster.plane, pod),
    );
    const refused = (request) => assert.rejects(request, { status: 403 });
    const write = (patch) => api.patch("/api/v1/nodes/one?dryRun=All", patch);
    await write({ metadata: { annotations: { "hpe.com/hddlist": "" } } });
    for (const key of ["berth/ledger", "hpe.com/validationerrors"])
      await refused(write({ metadata: { annotations: { [key]: "x" } } }));
    await refused(write({ metadata: { labels: { tier: "x" } } }));
    await refused(write({ spec: { taints: null } }));
    await refused(api.get("/api/v1/pods"));
    await refused(api.patch("/api/v1/persistentvolumes/meanwhile", {}));
    api.close();
  });

  describe("with the agent's real token", () => {
    let api;
    before(async () => {
      api = new Api(
        cluster.server,
        readFileSync(cluster.plane.certificateFile, "utf8"),
        await tokenOf(cluster.plane, await podOn("one")),
      );
      await edit({ labels: { theirs: "x" }, annotations: { theirs: "x" } });
      const probe = () => api.patch("/api/v1/nodes/two?dryRun=All", { metadata: { labels: { probe: "x" } } });
      await until("the policy to take effect", () =>
        probe().then(
          () => false,
          () => true,
        ),
      );
    });
    after(() => api.close());

    const ownKey = { metadata: { annotations: { "hpe.com/validationversion": "0" } } };
    const owner = { apiVersion: "v1", kind: "Namespace", name: "gone", uid: "0" };
    const REFUSED = {
      "its own key on another node": ["two", ownKey, /only about the node that it runs on/],
      "a taint": ["one", { spec: { taints: [{ key: "x", effect: "NoExecute" }] } }, /spec/],
      "the removal of a taint": ["one", { spec: { taints: null } }, /spec/],
      "a cordon": ["one", { spec: { unschedulable: true } }, /spec/],
      "an owner": ["one", { metadata: { ownerReferences: [owner] } }, /owners/],
      "a finalizer": ["one", { metadata: { finalizers: ["example.com/x"] } }, /finalizers/],
      "the ledger": ["one", { metadata: { annotations: { "berth/ledger": "{}" } } }, /own annotations/],
      "the record of its volumes": [
        "one",
        { metadata: { annotations: { "berth/local-volumes": '["/dev/sdz"]' } } },
        /own annotations/,
      ],
      "a change of another's label": ["one", { metadata: { labels: { theirs: "y" } } }, /may not change labels/],
      "the removal of another's label": ["one", { metadata: { labels: { theirs: null } } }, /may not change labels/],
      "a default label": ["one", { metadata: { labels: { "hpe.com/usenode": "false" } } }, /may not change labels/],
      "the rack": ["one", { metadata: { annotations: { "hpe.com/rack": "r9" } } }, /own annotations/],
      "the removal of another's annotation": [
        "one",
        { metadata: { annotations: { theirs: null } } },
        /own annotations/,
      ],
      "its node's status": ["one/status", { status: { capacity: { cpu: "1" } } }, /cannot patch/],
    };
    for (const [what, [node, patch, message]] of Object.entries(REFUSED)) {
      it(`is refused ${what}`, () =>
        assert.rejects(api.patch(`/api/v1/nodes/${node}`, patch), { status: 403, message }));
    }

    it("may write its own key on its own node, and an Event about that node alone", async () => {
      await api.patch("/api/v1/nodes/one", ownKey);
      const event = (name) =>
        api.create("/api/v1/namespaces/default/events", {
          metadata: { generateName: "e-" },
          involvedObject: { kind: "Node", name },
        });
      await event("one");
      await assert.rejects(event("two"), { status: 403 });
    });

    it("can list no nodes, and read no volumes, pods, secrets, ConfigMaps or others' Deployments", async () => {
      for (const path of [
        "nodes",
        "pods",
        "persistentvolumes",
        "namespaces/hpe-nodesvc/configmaps?watch=true&fieldSelector=metadata.name=nodeservice-pools",
        "namespaces/hpe-nodesvc/secrets",
        "namespaces/hpe-nodesvc/configmaps?watch=true",
      ]) {
        await assert.rejects(api.get(`/api/v1/${path}`), { status: 403 }, path);
      }
      await assert.rejects(api.get("/apis/apps/v1/deployments?watch=true"), { status: 403 });
    });
  });
});
