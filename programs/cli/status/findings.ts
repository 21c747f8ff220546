import { about, type Finding, gather } from "../../../core/report/report.ts";
import { type Coverage, shortName } from "./coverage.ts";
import type { NodeStatus } from "./status.ts";

export interface Gap {
  node: string;
  coverage: Coverage;
  /** The first of the node's pools that says it must mount. */
  pool?: string;
  /** The pods there that use a volume of the driver. */
  users: string[];
}

export function matters({ pool, users }: Gap): boolean {
  return pool !== undefined || users.length > 0;
}

/** One finding for a node's drivers that the same taints block, or that have the same other trouble. */
function gapFinding(gaps: readonly Gap[], { node, pool, coverage: { taints, reason = "" } }: Gap): Finding {
  const drivers = gaps.map(({ coverage }) => shortName(coverage.driver)).join(" or ");
  const finding = { level: gaps.some(matters) ? "refusal" : "warning", topic: "coverage" } as const;
  if (!taints) return { ...finding, names: [node], message: `No ${drivers} volume mounts, because ${reason}, on` };

  const objects = [...new Set(gaps.flatMap(({ coverage }) => coverage.object ?? []))];
  const where = pool === undefined ? "a pool with odf: mount" : `pool ${pool}`;
  const cure = objects.every((object) => object.startsWith("DaemonSet"))
    ? "If berth has given it, look at why ODF's operators have not passed it on."
    : `List the taint under taints or tolerate of ${where}, and run pulumi up.`;
  const message = `No ${drivers} volume mounts, because of the taint ${taints.join(" and ")}, on`;
  return {
    ...finding,
    names: [node],
    message,
    cure: `The toleration is missing from ${objects.join(" and ")}. ${cure}`,
  };
}

export function gapFindings(gaps: readonly Gap[]): Finding[] {
  const alike = Map.groupBy(gaps, ({ node, coverage }) => JSON.stringify([node, coverage.taints ?? coverage.reason]));
  const nodes = [...alike.values()].flatMap((same) => same.slice(0, 1).map((first) => gapFinding(same, first)));
  const pods = gaps.flatMap(({ node, coverage, users }) =>
    about(
      users.map((pod) => `${pod} on ${node}`),
      {
        level: "refusal",
        topic: "volumes",
        message: `These pods use ${shortName(coverage.driver)} volumes on a node that the driver cannot serve`,
      },
    ),
  );
  return gather([...nodes, ...pods]);
}

export function nodeFindings(nodes: readonly NodeStatus[]): Finding[] {
  const findings = nodes.flatMap(({ name, ready, nodeservice, kubelet }) => {
    const { status, reasons = [] } = nodeservice?.validation ?? {};
    const isUnchecked = nodeservice?.source === "other" && nodeservice.disks.some(({ reason }) => !reason);
    const troubles: [topic: string, message: string | false | undefined][] = [
      ["down", !ready && "These nodes are not Ready"],
      ["validation", status === "failed" && `Validation failed (${reasons.join("; ")}) on`],
      ["disks", nodeservice?.isStale && "The disk lists are from before a reboot, and may name other disks now, on"],
      ["disks", isUnchecked && "berth's agent did not write the lists of free disks, so they may be out of date, on"],
      ["skipped", kubelet?.whyNot && `The thresholds could not be read (${kubelet.whyNot}) on`],
    ];
    return troubles.flatMap(([topic, message]) => (message ? about([name], { level: "warning", topic, message }) : []));
  });
  return gather(findings);
}
