import type { Lifecycle, Run } from "../../core/steps/lifecycle.ts";
import { packNames, unpackNames } from "../../core/steps/names.ts";
import { NODES } from "../../kube/collections.ts";
import { hasStatus } from "../../base/errors.ts";
import { nameOf } from "../../kube/objects.ts";
import { claimantOf } from "../../core/overlay/claimant.ts";
import { findClaimed, overlay } from "../../core/overlay/lifecycle.ts";
import type { Intent } from "../../core/overlay/merge.ts";
import { claimedSlots } from "../../core/overlay/views.ts";
import { groupsOf, intentsByName, type Source } from "../../core/overlay/work.ts";
import { MACHINE_CONFIG_POOLS } from "../../core/guards/machine-config-pools.ts";
import { interruptedNodes } from "./hosts/pods.ts";
import type { EvictionPending, EvictionSpec, EvictionWork } from "./work.ts";

async function rollOut(run: Run, spec: EvictionSpec, kind: string, intents: Map<string, Intent>): Promise<void> {
  if (intents.size === 0) return;
  if (kind === NODES.kind) await (await import("./apply/hosts.ts")).rollOutToHosts(run, spec, intents);
  else await (await import("./apply/openshift.ts")).rollOutToPools(run, spec, intents);
}

/** What it takes to undo the stack's thresholds on one kind of object. */
async function undoingIn(source: Source, work: EvictionWork, run: Run): Promise<Map<string, Intent>> {
  const claimant = claimantOf(run.site, work.spec.part);
  // A stack that has never had thresholds there does not need the permission to look.
  const unlessBarred = (error: unknown): [] => {
    if (hasStatus(error, 403) && !groupsOf(work).some(({ kind }) => kind === source.kind)) return [];
    throw error;
  };
  const [found, interrupted] = await Promise.all([
    findClaimed({ ...work, spec: { ...work.spec, sources: [source] } }, run).catch(unlessBarred),
    source.kind === NODES.kind ? interruptedNodes(run.api, claimant).catch(unlessBarred) : [],
  ]);
  const intents = new Map<string, Intent>(interrupted.map((name) => [name, {}]));
  for (const object of found.flatMap(({ objects }) => objects)) {
    intents.set(nameOf(object), { release: claimedSlots(object, (other) => other === claimant) });
  }
  return intents;
}

/**
 * A MachineConfigPool is claimed before its rollout. If that failed and left no kubelet to ask, the plan finds nothing
 * due. The step is then applied all the same, and must not succeed without having seen the values.
 */
function unconfirmed({ spec }: EvictionWork): EvictionPending["due"] {
  const { kind } = MACHINE_CONFIG_POOLS;
  return { [kind]: packNames([...intentsByName(Object.values(spec.groups), kind).keys()]) };
}

/** An overlay whose entries stand for thresholds: each object's claims change only as its kubelets do. */
export const eviction: Lifecycle<EvictionSpec, EvictionPending> = {
  review: (work, previous, run) => overlay.review?.(work, previous, run),

  async apply(work, run) {
    for (const [kind, names] of Object.entries(work.pending?.due ?? unconfirmed(work))) {
      const intents = intentsByName(groupsOf(work), kind);
      await rollOut(run, work.spec, kind, new Map(unpackNames(names).map((name) => [name, intents.get(name) ?? {}])));
    }
  },

  async remove(work, run) {
    const releases = await Promise.all(
      work.spec.sources.map(async (source) => [source.kind, await undoingIn(source, work, run)] as const),
    );
    const hosts = new Map(releases).get(NODES.kind);
    if (hosts?.size) await (await import("./apply/hosts.ts")).guardRestarts(run, hosts);
    for (const [kind, intents] of releases) await rollOut(run, work.spec, kind, intents);
  },
};

/** A step that is killed while it is first applied is not in state. This one is by then, and undoes it on destroy. */
export const evictionIntent: Lifecycle<EvictionSpec> = {
  async remove(work, run) {
    const left = await Promise.all(work.spec.sources.map((source) => undoingIn(source, work, run)));
    // An up that drops the last threshold deletes this step too. It has left nothing by then, and is no destroy.
    if (left.every(({ size }) => size === 0)) return;
    await (await import("../../planner/destroy.ts")).guardDestroy(run);
    await eviction.remove?.(work, run);
  },
};
