import type { Path } from "../../../base/json.ts";
import type { Slot } from "../../../base/slot.ts";
import type { Forecast, KindedWorkload } from "../../../core/guards/forecast.ts";
import type { Entries } from "../../../core/overlay/merge.ts";
import type { Source } from "../../../core/overlay/plan.ts";
import type { Finding } from "../../../core/report/finding.ts";
import { DAEMON_SETS } from "../../../kube/collections.ts";
import type { LabelSelector, PodSpec, Toleration, Workload } from "../../../kube/objects.ts";
import type { KeptCode } from "./findings.ts";
import { type Found, foundIn, type Reader } from "../reader.ts";

/** What sets one operator's list of tolerations apart from a plain one. */
export interface Quirks {
  /** Whether the list, once it has an item, takes the place of the workload's default tolerations. */
  replacesDefaults?: (workload: Workload) => boolean;
  /** Defaults that only an item with the same key displaces. */
  keyedDefaults?: readonly Toleration[];
  /** The operator goes on with the last value if the field is deleted. */
  outlivesDeletion?: boolean;
  /** The operator may take hours to pass a change on, so its workloads do not show what the list says. */
  lags?: boolean;
  /** A PreferNoSchedule taint counts too. A DaemonSet by itself does not mind one. */
  heedsPreferences?: boolean;
  /** It takes the blank disks of any node that it reaches. */
  takesDisks?: boolean;
  /** The operator replaces the pods of an OnDelete DaemonSet itself. */
  deletesPods?: boolean;
}

/** One list of tolerations, and the workloads that go by it. */
export interface Route extends Found, Quirks {
  list: Path;
  workloads: KindedWorkload[];
  /** Pods of no workload, in the namespace of those, that go by it too. */
  barePods?: LabelSelector;
  /** For `takesDisks`: where it looks for disks, if that is not where its workloads run. */
  diskPlacements?: PodSpec[];
  /** A CephCluster's OSDs that ignore this list, and read one that berth cannot write to. */
  osdsOnClaims?: KindedWorkload[];
  /** Other defaults that berth switches off by making a block, and so must restate. */
  scaffolding?: Record<Slot, Entries>;
  /** What a reader has to know if the list changes. */
  hazards?: Finding<KeptCode>[];
  /** What the guards should know of its pods. */
  traits?: Partial<Pick<Forecast, "isFollower" | "holdsData" | "isFailureDomain" | "restingPods">>;
}

/** Something that a pool can keep. */
export interface Keepable {
  /** As `keep` has it. */
  name: string;
  /** Another add-on that is kept along with it. */
  includes?: Keepable;
  /** The kinds that it may write to. */
  sources: readonly Source[];
  /** Tells its DaemonSets by themselves, with no further read. */
  has: (daemonSet: Workload) => boolean;
  /** Given its DaemonSets. One that no route reaches has an owner that berth cannot find. */
  routes(daemonSets: readonly KindedWorkload[], reader: Reader): Promise<Route[]>;
}

const TEMPLATE_LIST: Path = ["spec", "template", "spec", "tolerations"];

/** For a workload that no operator looks after. */
export function templateRoute(workload: KindedWorkload, all: Source = DAEMON_SETS): Route {
  const { kind, ...object } = workload;
  return { ...foundIn(all, object), list: TEMPLATE_LIST, workloads: [workload] };
}

export function isOwnedBy({ metadata }: Workload, { source, object }: Found): boolean {
  const { name, namespace = metadata.namespace } = object.metadata;
  const owners = metadata.ownerReferences ?? [];
  return namespace === metadata.namespace && owners.some((owner) => owner.kind === source.kind && owner.name === name);
}
