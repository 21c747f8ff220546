import { type InstallCode, leftOverWords, pullSecretWords } from "../../core/installs/findings.ts";
import { type Catalog, type CodeOf, type Finding, makersOf } from "../../core/report/finding.ts";
import { NAMESPACE } from "./contract/names.ts";
import { DENIED_ANNOTATION } from "./objects.ts";

const NO_HOLD =
  "The keeper therefore runs without the hold, so a pod can be scheduled on a new node before the node has its taints";
const ACCEPT = "To accept that, set berth:keeper: {hold: false}.";
const IN_TEMPLATE = "add the taints to the template that the nodes are created from";

export const KEEPER_FINDINGS = {
  keeperLeftOver: {
    level: "refusal",
    topic: "leftovers",
    consent: "leftovers",
    words: leftOverWords("keeper"),
  },
  keeperTableTooLarge: {
    level: "refusal",
    topic: "keeper",
    words: ({ kibibytes }: { kibibytes: number }) => ({
      message: `The pools would take ${kibibytes} KiB in one of the keeper's objects, and the limit for an object is 1024 KiB.`,
      cure: "In the largest pools, replace the list of nodes with a selector.",
    }),
  },
  holdNotServed: {
    level: "warning",
    topic: "keeper",
    words: () => ({
      message: `This cluster has no ValidatingAdmissionPolicies, which need Kubernetes 1.30. ${NO_HOLD}. Only RBAC limits what the keeper can change on a node.`,
      cure: ACCEPT,
    }),
  },
  policiesDenied: {
    level: "warning",
    topic: "keeper",
    words: ({ keeper, answer }: { keeper: string; answer: string }) => ({
      message: `The cluster denied the keeper's admission policies. ${NO_HOLD}. RBAC may be the only limit on what the keeper can change on a node. The API server answered: ${answer}`,
      cure:
        `${ACCEPT} To have the next pulumi up try again, run ` +
        `kubectl --namespace ${NAMESPACE} annotate serviceaccount ${keeper} ${DENIED_ANNOTATION}-`,
    }),
  },
  secretsNotKept: {
    level: "warning",
    topic: "keeper",
    words: () => ({
      message:
        "The keeper's settings are in a ConfigMap, so they leave out secrets. A label, annotation or taint that contains a secret, or whose pool selects its nodes by one, is not set on a new node until the next pulumi up. This affects these pools",
    }),
  },
  labelsNotKept: {
    level: "warning",
    topic: "keeper",
    words: ({ pool }: { pool: string }) => ({
      message: `A kubelet could add its own node to pool ${pool}, so the keeper does not change labels that kubelets may not set. On a new node, these labels wait for the next pulumi up`,
      cure: "List the pool's nodes by name, or select by a label that kubelets cannot set, such as one under node-restriction.kubernetes.io/.",
    }),
  },
  pullSecretsMissing: { level: "refusal", topic: "missing", words: pullSecretWords("keeper", NAMESPACE) },
  keeperHasNoNode: {
    level: "warning",
    topic: "keeper",
    words: () => ({
      message:
        "berth does not wait for the keeper to start, because no Linux node is Ready, uncordoned and free of NoExecute taints that the keeper does not tolerate.",
    }),
  },
  newNodesUntainted: {
    level: "warning",
    topic: "autoscaled",
    words: ({ pool, maker }: { pool: string; maker: string }) => ({
      message: `A node that joins pool ${pool} has none of the pool's taints until the next pulumi up. More nodes may join, because ${maker} created these`,
      cure: `Set berth:keeper: true, and ${IN_TEMPLATE}. Or set them only in that template, and list them under the pool's tolerate instead of its taints.`,
    }),
  },
  scalingFromZero: {
    level: "note",
    topic: "autoscaled",
    words: () => ({
      message:
        "An autoscaler does not know which taints the keeper will set. When it scales up from zero, it may add nodes for pods that do not tolerate them. This affects these pools",
      cure: `To prevent that, also ${IN_TEMPLATE}.`,
    }),
  },
  nodesHeld: {
    level: "warning",
    topic: "held",
    words: ({ owner, keeper, taints }: { owner: string; keeper: string; taints: string[] }) => ({
      message: `Stack ${owner} keeps the not-ready taint on new nodes until its keeper has added ${taints.join(", ")}. Until then, ordinary pods cannot be scheduled on these nodes`,
      cure:
        `To see why the keeper has not done so, use kubectl describe node NAME and kubectl --namespace ${NAMESPACE} describe deployment ${keeper}. ` +
        `To open a node to pods yourself, run kubectl taint node NAME ${taints.join(" ")}`,
    }),
  },
  nodesNotOpened: {
    level: "warning",
    topic: "held",
    words: () => ({
      message: "These nodes are Ready but still have the not-ready taint, so ordinary pods cannot be scheduled on them",
      cure: "To remove the taint, run kubectl taint node NAME node.kubernetes.io/not-ready:NoSchedule- (if an admission policy prevents that, the error names it).",
    }),
  },
} as const satisfies Catalog;

export type KeeperCode = CodeOf<typeof KEEPER_FINDINGS> | InstallCode;
export type KeeperFinding = Finding<KeeperCode>;

export const { about, finding } = makersOf(KEEPER_FINDINGS);
