import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { tolerates } from "../../kube/taints.ts";
import { joining, NOT_READY } from "../../sandbox/cluster/nodes.ts";
import { berth, berthJson } from "../support/berth.js";
import { until, useCluster } from "../support/cluster.js";
import { POLICIES, POLICY_BINDINGS, stackWithKeeper } from "../support/keeper.js";
import { hastenNamespaces } from "../support/nodeservice.js";
import { startProxy } from "../support/proxy.js";
import { reportText } from "../support/reports.js";
import { comparable, NO_PREVIEW, succeeds, taintsOf } from "../support/snapshot.js";
import { newStack } from "../support/stack.js";
import { workload } from "../support/workloads.js";

const NODES = "/api/v1/nodes";
const DAEMON_SETS = "/apis/apps/v1/namespaces/default/daemonsets";
const NAMESPACE = "/api/v1/namespaces/berth-system";
const CLOSED = `${NOT_READY.key}:${NOT_READY.effect}`;

const member = (name) => ({ name, labels: { pool: "a", tier: "theirs" } });
const withTaint = (taints, more) => ({
  keeper: true,
  pools: { a: { selector: "pool=a", taints, labels: { tier: "a" }, ...more } },
});

describe("a stack with berth:keeper", () => {
  let cluster;
  const join = (name) => cluster.addNode(joining(member(name)));
  const opened = (name) =>
    until(`${name} to open`, async () => {
      const taints = await taintsOf(cluster, name);
      return !taints.includes(CLOSED) && taints;
    });

  /** A node's state with its name taken out, and its ledger parsed. */
  async function stateOf(name) {
    const [{ labels, annotations, spec }] = Object.values(comparable([await cluster.node(name)]));
    const { "berth/ledger": ledger = "{}", ...others } = annotations;
    return { labels: { ...labels, "kubernetes.io/hostname": "" }, others, spec, ledger: JSON.parse(ledger) };
  }

  async function whileNodesJoin(prefix, command) {
    const names = [];
    let isOver = false;
    const running = succeeds(command).finally(() => (isOver = true));
    running.catch(() => undefined);
    while (!isOver) {
      names.push(`${prefix}-${names.length}`);
      await Promise.all([join(names.at(-1)), sleep(100)]);
    }
    await running;
    await Promise.all(names.map(opened));
    return names;
  }

  /** Gives a function that lists each taint that a node had, at any moment, while the DaemonSet did not tolerate it. */
  async function watchForUntolerated() {
    const history = [];
    for (const path of [NODES, DAEMON_SETS]) await cluster.watch(path, (object) => history.push(object));
    return () => {
      const [taints, found] = [new Map(), new Set()];
      let tolerations;
      // etcd numbers the writes of all kinds in one sequence.
      for (const { metadata, spec } of history.sort(
        (a, b) => a.metadata.resourceVersion - b.metadata.resourceVersion,
      )) {
        if (spec.template) tolerations = spec.template.spec.tolerations;
        else taints.set(metadata.name, spec.taints ?? []);
        for (const [name, own] of taints) {
          for (const taint of own)
            if (taint.key !== NOT_READY.key && !tolerates(tolerations, taint)) found.add(`${name} ${taint.key}`);
        }
      }
      return [...found];
    };
  }

  async function stopKeeper({ keeper }) {
    await cluster.delete(`/apis/apps/v1/namespaces/berth-system/deployments/${keeper}`);
    await until("the keeper to stop", async () => (await cluster.list(`${NAMESPACE}/pods`)).length === 0);
  }

  beforeEach(async () => {
    cluster = await useCluster({ nodes: [member("first"), { name: "other" }], nodeLifecycle: true });
    await hastenNamespaces(cluster);
  });

  it("leaves nodes that join all through a renaming up, and through a destroy, as if they had been there", async () => {
    const original = await stateOf("first");
    const keep = "default/logs";
    await cluster.create(DAEMON_SETS, workload("logs", { nodeSelector: { "kubernetes.io/hostname": "first" } }));
    const untolerated = await watchForUntolerated();
    const stack = await newStack(cluster, withTaint(["old:NoSchedule", "kept=1:NoSchedule"], { keep }));
    await succeeds(stack.up(NO_PREVIEW));
    await join("at-night");
    assert.deepEqual(await opened("at-night"), ["old:NoSchedule", "kept=1:NoSchedule"]);

    const everOpen = new Set();
    const stop = await cluster.watch(NODES, ({ metadata, spec: { taints = [] } }) => {
      if (metadata.labels.pool && !taints.some(({ key }) => ["old", "new", NOT_READY.key].includes(key)))
        everOpen.add(metadata.name);
    });
    await stack.configure(withTaint(["new:NoSchedule", "kept=2:NoSchedule"], { keep }));
    const duringUp = await whileNodesJoin("up", stack.up(NO_PREVIEW));
    stop();
    assert.deepEqual([...everOpen], []);
    const sorted = (state) => ({ ...state, spec: state.spec.taints.map(({ key, value }) => `${key}=${value}`).sort() });
    const dedicated = sorted(await stateOf("first"));
    assert.deepEqual(dedicated.spec, ["kept=2", "new=undefined"]);
    for (const name of ["at-night", ...duringUp]) {
      const { ledger, ...state } = sorted(await stateOf(name));
      assert.deepEqual({ ...state, ledger: { ...dedicated.ledger, entries: ledger.entries } }, dedicated, name);
    }

    const duringDestroy = await whileNodesJoin("destroy", stack.destroy(NO_PREVIEW));
    for (const name of ["first", "at-night", ...duringUp, ...duringDestroy])
      assert.deepEqual(await stateOf(name), original, name);
    assert.deepEqual(untolerated(), []);
    assert.deepEqual([await cluster.list(POLICIES), await cluster.list(POLICY_BINDINGS)], [[], []]);
    await assert.rejects(cluster.get(NAMESPACE), { status: 404 });
  });

  it("goes on opening nodes after an up that was cut off, and holds them while it is down until a release", async () => {
    const proxy = await startProxy(cluster);
    const stack = stackWithKeeper(cluster, { kubeconfig: proxy.kubeconfig });
    await stack.up(withTaint("old:NoSchedule"));

    // The nodes are written, and the keeper never gets the new table.
    const renamed = withTaint("new:NoExecute");
    proxy.intercept = ({ path, body }) =>
      /configmaps/.test(path) && /NoExecute/.test(body) ? { status: 400 } : undefined;
    await assert.rejects(stack.up(renamed), /the proxy says no/);
    await join("between");
    assert.deepEqual(
      [await opened("between"), await taintsOf(cluster, "first")],
      [["old:NoSchedule"], ["new:NoExecute"]],
    );
    proxy.intercept = () => undefined;
    const { resourceVersion } = (await cluster.node("first")).metadata;
    await stack.up(renamed);
    assert.equal((await cluster.node("first")).metadata.resourceVersion, resourceVersion, "nothing was put back");
    await join("after");
    assert.deepEqual([await opened("between"), await opened("after")], [["new:NoExecute"], ["new:NoExecute"]]);
    await stack.assertSettled(renamed);

    const down = { key: "node.kubernetes.io/unreachable", effect: "NoExecute" };
    const pods = await cluster.list(`${NAMESPACE}/pods`);
    assert.deepEqual([...new Set(pods.map(({ spec }) => tolerates(spec.tolerations, down)))], [false]);

    await stopKeeper(stack);
    await Promise.all([join("held"), join("freed")]);
    const shell = await newStack(cluster);
    const { json } = await berthJson(shell, ["status", "--context", cluster.context]);
    const { names, cure } = json.findings.find(({ code }) => code === "nodesHeld");
    assert.deepEqual(names, ["freed", "held"]);
    await cluster.kubectl(...cure.split("run kubectl ")[1].replace("NAME", "freed").split(" "));
    assert.deepEqual(await opened("freed"), ["new:NoExecute"]);

    const release = ["release", "--context", cluster.context, "--owner", "berth/test", "--yes"];
    assert.match(await succeeds(berth(shell, release)), /Its keeper \S+ will be removed/);
    assert.deepEqual([await taintsOf(cluster, "held"), await taintsOf(cluster, "after")], [[], ["new:NoExecute"]]);
    assert.deepEqual([(await stateOf("after")).ledger, await cluster.list(POLICIES)], [{}, []]);
    await assert.rejects(cluster.get(`${NAMESPACE}/configmaps/${stack.keeper}`), { status: 404 });
  });

  it("runs the keeper alone where policies are denied, beside another stack's, and says so", async () => {
    const denies = ({ path }) => (/validatingadmissionpolic/.test(path) ? { status: 403 } : undefined);
    const alone = stackWithKeeper(cluster, { kubeconfig: (await startProxy(cluster, denies)).kubeconfig });
    const second = stackWithKeeper(cluster, { owner: "berth/second" });
    const [settings, labelling] = [
      withTaint("old:NoSchedule"),
      { keeper: { hold: false }, pools: { b: { selector: "pool", labels: { second: "yes" } } } },
    ];
    const { warnings } = await alone.up(settings);
    await second.up(labelling);
    assert.match(
      reportText({ changes: [], findings: warnings }),
      /denied the keeper's admission policies.* runs without the hold/,
    );
    const { changes, findings } = await alone.preview(settings);
    assert.deepEqual([changes, findings.map(({ code }) => code)], [[], ["policiesDenied"]]);
    const names = (await cluster.list(POLICIES)).map(({ metadata }) => metadata.name);
    assert.deepEqual(names, [second.keeper]);

    await join("late");
    await until("both keepers", async () => Object.keys((await stateOf("late")).ledger.entries ?? {}).length === 3);
    await alone.destroy();
    assert.deepEqual(await stateOf("late"), await stateOf("first"));
    await second.assertSettled(labelling);
    await second.destroy();
    await assert.rejects(cluster.get(NAMESPACE), { status: 404 });
  });
});
