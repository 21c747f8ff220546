import { type Finding, gather } from "../../../core/report/finding.ts";
import { nodeSubject, podSubject } from "../../../core/report/subject.ts";
import type { Pod } from "../../../kube/objects.ts";
import type { Coverage } from "./coverage.ts";
import { about } from "./findings.ts";
import type { NodeStatus } from "./status.ts";

/** A driver that cannot serve a node. */
export interface Gap {
  node: string;
  coverage: Coverage;
  /** Whether the list that the plugin takes its tolerations from covers the node's taints already. */
  isConfigured: boolean;
  /** The first of the node's pools that says it must mount. */
  pool?: string;
  /** The pods there that use a volume of the driver. */
  users: Pod[];
}

export function matters({ pool, users }: Gap): boolean {
  return pool !== undefined || users.length > 0;
}

/** One finding for a node's drivers that the same taints block, or that have the same other trouble. */
function gapFinding(gaps: readonly Gap[], { node, pool, coverage: { taints, reason = "" } }: Gap): Finding[] {
  const [subjects, drivers] = [[nodeSubject(node)], gaps.map(({ coverage }) => coverage.driver)];
  const objects = [...new Set(gaps.flatMap(({ coverage }) => coverage.object ?? []))];
  const isConfigured = gaps.every((gap) => gap.isConfigured);
  const found: Finding[] = taints
    ? about(subjects, "pluginBlocked", { drivers, taints, objects, isConfigured, pool })
    : about(subjects, "pluginMissing", { drivers, reason });
  return gaps.some(matters) ? found.map((each) => ({ ...each, level: "refusal" })) : found;
}

export function gapFindings(gaps: readonly Gap[]): Finding[] {
  const alike = Map.groupBy(gaps, ({ node, coverage }) => JSON.stringify([node, coverage.taints ?? coverage.reason]));
  const nodes = [...alike.values()].flatMap((same) => same.slice(0, 1).flatMap((first) => gapFinding(same, first)));
  const pods = gaps.flatMap(({ node, coverage: { driver }, users }) =>
    about(
      users.map((pod) => podSubject(pod, node)),
      "volumesWithoutPlugin",
      { driver },
    ),
  );
  return gather([...nodes, ...pods]);
}

export function nodeFindings(nodes: readonly NodeStatus[]): Finding[] {
  const findings = nodes.flatMap(({ name, ready, nodeservice, kubelet }): Finding[] => {
    const node = [nodeSubject(name)];
    const { status, reasons = [] } = nodeservice?.validation ?? {};
    const isUnchecked = nodeservice?.source === "other" && nodeservice.disks.some(({ reason }) => !reason);
    return [
      ...(ready ? [] : about(node, "nodesNotReady")),
      ...(status === "failed" ? about(node, "validationFailed", { reasons }) : []),
      ...(nodeservice?.isStale ? about(node, "diskListsStale") : []),
      ...(isUnchecked ? about(node, "diskListsUnchecked") : []),
      ...(kubelet?.whyNot ? about(node, "kubeletNotRead", { reason: kubelet.whyNot }) : []),
    ];
  });
  return gather(findings);
}
