import type { OverlayCode } from "../../../core/overlay/findings.ts";
import { type Catalog, type CodeOf, makersOf } from "../../../core/report/finding.ts";
import { nameSubject, type Subject } from "../../../core/report/subject.ts";
import { fullName, type Workload } from "../../../kube/objects.ts";

const REFUSAL = { level: "refusal", topic: "services" } as const;
const WARNING = { level: "warning", topic: "services" } as const;
const LOSS = { level: "refusal", topic: "evictions", consent: "evictions" } as const;

const BY_NAME = "Consent to lose data must name each workload in full.";

/** Consent to evictions in general is no consent to lose this workload's data. */
export function losingData(workload: Workload): Subject {
  const name = fullName(workload);
  return { ...nameSubject(name), target: { name, losesData: true } };
}

export const SERVICE_FINDINGS = {
  serviceNotFound: {
    ...WARNING,
    words: ({ service, pool }: { service: string; pool: string }) => ({
      message: `Pool ${pool} runs ${service}, but no Deployment or StatefulSet in the cluster matches that name.`,
      cure: "Run pulumi up again once it is installed, or remove it from runs.",
    }),
  },
  poolHasNoSelector: {
    ...REFUSAL,
    words: ({ pool }: { pool: string }) => ({
      message: `Pool ${pool} runs services, which need a node selector of plain key=value labels. No such selector matches exactly the nodes of this pool.`,
      cure: `Its nodes need a label that no other node has. Add to berth:pools.${pool}: labels: { pool: ${JSON.stringify(pool)} }`,
    }),
  },
  poolHasNoNodes: {
    ...WARNING,
    words: ({ pool }: { pool: string }) => ({
      message: `Pool ${pool} has no nodes, so berth does not move the services that it lists under runs.`,
      cure: "Run pulumi up again once the pool has nodes.",
    }),
  },
  serviceTaken: {
    ...REFUSAL,
    words: ({ service, stack }: { service: string; stack: string }) => ({
      message: `Stack ${stack} runs ${service} in another pool.`,
      cure: "A service can run in only one pool. Remove it from runs in one of the two stacks.",
    }),
  },
  serviceHasOperator: {
    ...REFUSAL,
    words: ({ service, owner = "an operator" }: { service: string; owner?: string }) => ({
      message: `A change to ${service} would be reverted, because ${owner} manages this workload`,
      cure: "Remove it from runs, and set the pool's node selector and tolerations in the resource that its operator reads.",
    }),
  },
  serviceUnmanaged: {
    ...REFUSAL,
    words: ({ service }: { service: string }) => ({
      message: `The operator of ${service} would not move it, because spec.managementState is Unmanaged in`,
      cure: `Set it to Managed, or remove ${service} from runs.`,
    }),
  },
  serviceDoesNotRoll: {
    ...REFUSAL,
    words: () => ({
      message: "A new pod template would not move these workloads, because they are paused, partitioned or OnDelete",
      cure: "Resume them or allow a full rolling update, or remove them from runs.",
    }),
  },
  taintReplacedDuringMove: {
    ...REFUSAL,
    words: () => ({
      message:
        "This run replaces a taint with a NoExecute taint. The old taint keeps these services off their pool, and the new one could evict them before they have moved",
      cure: "Run pulumi up twice: first to change the taint, and then with the services added to runs.",
    }),
  },
  serviceKeepsOldPods: {
    ...WARNING,
    words: () => ({
      message: "These workloads are paused, partitioned or OnDelete, so their pods stay as they are for now",
    }),
  },
  monitoringLosesData: {
    ...LOSS,
    words: () => ({
      message:
        "These monitoring workloads have no persistent volume, so their restart loses the metrics and silences that they hold",
      cure: `To keep their data from now on, add a volumeClaimTemplate for each to monitoring's ConfigMap. ${BY_NAME}`,
    }),
  },
  registryLosesImages: {
    ...LOSS,
    words: () => ({
      message: "The registry stores its images in an emptyDir, so they are lost when this workload restarts",
      cure: `Configure persistent storage for the registry first, or push the images again afterwards. ${BY_NAME}`,
    }),
  },
  serviceGoesDown: {
    ...WARNING,
    words: () => ({
      message: "These workloads stop before their new pods start, and are down until those are Ready",
    }),
  },
  serviceChangesAddress: {
    ...WARNING,
    words: () => ({
      message: "These workloads use the host's network, so their addresses change with their nodes",
      cure: "Before you continue, make sure that the load balancer or DNS in front of them lists both the old and the new nodes.",
    }),
  },
  rolloutNeedsSpareNode: {
    ...WARNING,
    words: ({ pool }: { pool: string }) => ({
      message: `These workloads need every node of pool ${pool}, and stop no old pod until a new one is Ready. This rollout and later ones can therefore stall`,
      cure: "Set maxUnavailable: 1 on them, or add a node to the pool.",
    }),
  },
  serviceRestarts: {
    level: "note",
    topic: "restarts",
    words: ({ service }: { service: string }) => ({ message: `These workloads of ${service} will restart` }),
  },
  servicesRestartTwice: {
    level: "note",
    topic: "services",
    words: () => ({
      message: "These services restart twice, because they need the old toleration until their taint has been replaced",
    }),
  },
  serviceNotBack: {
    ...WARNING,
    words: () => ({
      message:
        "berth has restored the node selector and tolerations of these workloads, but their new pods did not become Ready in time",
    }),
  },
} as const satisfies Catalog;

export type ServiceCode = CodeOf<typeof SERVICE_FINDINGS> | OverlayCode;

export const { about, finding } = makersOf(SERVICE_FINDINGS);
