import assert from "node:assert/strict";
import { parseConfig } from "../../planner/config.ts";
import { isRefusal } from "../../core/report/report.ts";
import { discoverOdf } from "../../features/addons/odf/discover.ts";
import { planOdf } from "../../features/addons/odf/plan.ts";
import { odfWait } from "../../features/addons/odf/wait.ts";
import { wantedBy } from "../../features/addons/odf/wanted.ts";
import { overlay } from "../../core/overlay/lifecycle.ts";
import { placementInEffect, reconciled, upgraded, workloadsOf } from "../../sandbox/stand-ins/odf/model.ts";

export const RELEASES = ["4.14", "4.15", "4.16", "4.17", "4.18", "4.19", "4.20", "4.21", "4.22", "5.0"];
export const XYZ = { key: "xyz", operator: "Equal", value: "true", effect: "NoSchedule" };
export const OCS = { key: "node.ocs.openshift.io/storage", operator: "Equal", value: "true", effect: "NoSchedule" };

function patched(target, patch) {
  if (typeof patch !== "object" || Array.isArray(patch)) return patch;
  const result = { ...target };
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete result[key];
    else result[key] = patched(result[key], value);
  }
  return result;
}

/** ODF's objects in memory behind a mock of the API. The stand-in operators run after every write. */
export function memoryWorld(initial) {
  let objects = reconciled(initial);
  const matching = ({ kind, namespace }) =>
    (/^(Deployment|DaemonSet|StatefulSet)$/.test(kind) ? workloadsOf(objects) : objects).filter(
      (object) => object.kind === kind && (namespace ?? object.metadata.namespace) === object.metadata.namespace,
    );
  const world = {
    /** The placement in effect after each write. */
    history: [],
    objects: async () => objects,
    find: (kind, name = "") => objects.find((object) => object.kind === kind && object.metadata.name.includes(name)),
    edit(kind, name, patch) {
      const target = world.find(kind, name);
      objects = reconciled(objects.map((object) => (object === target ? patched(object, patch) : object)));
    },
    upgrade: (release) => (objects = reconciled(upgraded(objects, release))),
    reconcile: async () => undefined,
    api: {
      list: async (collection, { keep = () => true, fieldSelector } = {}) =>
        matching(collection)
          .filter(keep)
          .filter(({ metadata }) => !fieldSelector || fieldSelector === `metadata.name=${metadata.name}`),
      get: async (collection, name) => matching(collection).find(({ metadata }) => metadata.name === name),
      versionsOf: async (group) =>
        [...new Set(objects.map(({ apiVersion }) => apiVersion))].filter((v) => v.startsWith(`${group}/`)),
      async patch({ kind }, name, patch) {
        world.edit(
          kind,
          objects.find((object) => object.kind === kind && object.metadata.name === name).metadata.name,
          patch,
        );
        world.history.push(placementInEffect(objects));
      },
    },
  };
  return world;
}

/** Plans and applies a stack's ODF steps in this process, with no engine and no wait. */
export function odfStack(world, owner = "berth/test") {
  const site = { cluster: { context: "test", uid: "test" }, owner, scope: "berth", allow: [] };
  const run = { api: world.api, site, signal: new AbortController().signal, progress() {}, warn() {} };
  let stored;

  async function plan(settings) {
    const config = parseConfig(settings, site.cluster);
    const wanted = wantedBy(config.odf, config.pools);
    return { wanted, ...planOdf(config.odf, wanted, await discoverOdf(world.api), site) };
  }

  return {
    plan,
    async up(settings) {
      const planned = await plan(settings);
      assert.deepEqual(planned.report.findings.filter(isRefusal), []);
      const add = planned.overlay.work("add");
      overlay.review(add, stored?.add, run);
      stored = { add, wanted: planned.wanted };
      for (const work of [add, planned.overlay.work("lift")]) {
        await overlay.apply(work, run);
        await world.reconcile();
      }
      return planned.report;
    },
    /** With nothing left to do, a plan has no pending work and the same spec, so the engine calls nothing. */
    async assertSettled(settings) {
      const { overlay: again, report } = await plan(settings);
      assert.deepEqual(report.changes, []);
      assert.deepEqual(again.work("add"), { spec: stored.add.spec });
      assert.equal(again.work("lift").pending, undefined);
    },
    async destroy() {
      await odfWait.remove({ spec: { wanted: stored.wanted } }, run);
      await overlay.remove(stored.add, run);
      await world.reconcile();
    },
  };
}

const text = ({ key, operator = "Equal", value = "", effect }) => `${key} ${operator} ${value} ${effect}`;

/** The rule: each workload's placement is what it was, plus what `wantedFor(name)` gives, and nothing else. */
export function assertOnlyAdded(before, after, wantedFor) {
  const expected = Object.entries(before).map(([name, { tolerations, rest }]) => {
    const present = tolerations.map(text);
    const added = wantedFor(name)
      .map(text)
      .filter((toleration) => !present.includes(toleration));
    return [name, { tolerations: [...present, ...added].sort(), rest }];
  });
  const actual = Object.entries(after).map(([name, { tolerations, rest }]) => [
    name,
    { tolerations: tolerations.map(text).sort(), rest },
  ]);
  assert.deepEqual(Object.fromEntries(actual), Object.fromEntries(expected));
}

export const isNodePlugin = (name) => /-nodeplugin|^csi-\w+plugin$/.test(name);

/** Workloads that no setting of that release reaches. */
export function isOutOfReach(name, release, mode) {
  if (release === "4.14") return name === "ocs-provider-server";
  if (release === "4.15") return name === "ocs-provider-server" || name === "ocs-metrics-exporter";
  return release === "4.16" && mode === "provider" && /csi.*plugin/.test(name);
}
