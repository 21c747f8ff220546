import { nameOf, type Node } from "../../../kube/objects.ts";
import { blockingTaints, wantsNode } from "../../../kube/scheduling.ts";
import { taintText } from "../../../kube/taints.ts";
import type { Pool } from "../../pools/schema.ts";
import { type Finding, gather } from "../../../core/report/report.ts";
import type { Forecast } from "./forecast.ts";
import { driverServedBy } from "./workloads.ts";

/** Taints that will keep a CSI node plugin off nodes that are meant to mount volumes. */
export function findGaps(
  pools: readonly { pool: Pool; nodes: readonly Node[] }[],
  { workloads, specAfter }: Forecast,
): Finding[] {
  const plugins = workloads.filter(driverServedBy).map(({ part, spec }) => specAfter(part, spec.template.spec));
  const findings = pools.flatMap(({ pool, nodes }) =>
    (pool.odf === "none" ? [] : nodes).flatMap((node) => {
      const blocking = plugins
        .filter((plugin) => wantsNode(plugin, node))
        .flatMap((plugin) => blockingTaints(plugin, node));
      return [...new Set(blocking.map(taintText))].map((taint): Finding => {
        const isKnown = [...pool.taints, ...pool.tolerate].some((known) => taintText(known) === taint);
        return {
          level: "warning",
          topic: "coverage",
          message: `The taint ${taint} keeps ODF's CSI plugins off these nodes of pool ${pool.name}, so no ODF volume mounts there`,
          names: [nameOf(node)],
          cure: isKnown
            ? "berth has no way to give them the toleration here."
            : `Add to berth:pools.${pool.name}: tolerate: ["${taint}"]`,
        };
      });
    }),
  );
  return gather(findings);
}
