import {
  changedKeysOf,
  evictingTaintFor,
  namesAnyOf,
  newTaintsOf,
  type NodeChange,
} from "../../../core/guards/node-changes.ts";
import { workloadOf } from "../../../core/scheduling/workloads.ts";
import { registersPlugin } from "../../../core/storage/registration.ts";
import { labelSlot, taintSlot } from "../../../features/pools/contract/model.ts";
import { nameOf, type Node, type Pod } from "../../../kube/objects.ts";
import { fits } from "../../../kube/scheduling.ts";
import { tolerates } from "../../../kube/taints.ts";
import { unconsented } from "./harm.ts";
import { type Skip, SKIPS } from "./notices.ts";

// The keeper reads only a node's pods, so it takes any volume to be at risk. `up` reads the rest, and can tell.

const hasClaim = ({ spec }: Pod): boolean =>
  spec.volumes?.some((volume) => volume.persistentVolumeClaim ?? volume.ephemeral) ?? false;
const hasVolume = (pod: Pod): boolean => hasClaim(pod) || (pod.spec.volumes?.some(({ csi }) => csi) ?? false);

/** The entries after which a pod could lose its CSI plugin or its volume, or have no node to start again on. */
export function findStranding(
  change: NodeChange,
  pods: readonly Pod[],
  nodes: ReadonlyMap<string, Node>,
  allowed: readonly string[],
): Skip[] {
  const { before, after } = change;
  const fitsElsewhere = ({ spec }: Pod): boolean =>
    nodes.values().some((other) => nameOf(other) !== nameOf(before) && fits(spec, other));

  function strandedWith(pod: Pod): Pod[] {
    const { successor } = workloadOf(pod);
    const keepsRunning = successor === "static" || (successor === "none" && !evictingTaintFor(pod.spec, change));
    if (keepsRunning) return [];
    const users = registersPlugin(pod.spec) ? pods.filter(hasVolume) : [];
    return successor === "scheduled" && (hasClaim(pod) || !fitsElsewhere(pod)) ? [pod, ...users] : users;
  }

  const keptOff = pods.filter(({ spec }) => fits(spec, before) && !fits(spec, after));
  const harms = keptOff.flatMap((pod) => {
    const { tolerations, nodeSelector, affinity } = pod.spec;
    const taints = newTaintsOf(change).filter((taint) => !tolerates(tolerations, taint));
    const keys = changedKeysOf(change).filter((key) => namesAnyOf([key], [nodeSelector, affinity?.nodeAffinity]));
    const stranded = strandedWith(pod);
    return [...taints.map(taintSlot), ...keys.map(labelSlot)].map((slot) => ({ slot, stranded }));
  });
  return [...Map.groupBy(harms, ({ slot }) => slot)].flatMap(([slot, some]) => {
    const stranded = some.flatMap((each) => each.stranded);
    const workloads = unconsented(stranded, before, allowed);
    return workloads.length > 0 ? SKIPS.strands(slot, workloads) : [];
  });
}
