import type { Forecast } from "../../../core/guards/forecast.ts";
import type { Finding } from "../../../core/report/finding.ts";
import { taintText } from "../../../kube/taints.ts";
import type { PoolWithNodes } from "../../pools/index.ts";
import { nodesByBlockingTaint } from "../coverage.ts";
import { about, type OdfCode } from "./findings.ts";

/** Taints that will keep a CSI node plugin off nodes that are meant to mount volumes. */
export function findGaps(members: readonly PoolWithNodes[], forecast: Forecast): Finding<OdfCode>[] {
  const plugins = forecast.workloads.flatMap((each) => (forecast.driverOf(each) ? forecast.templateAfter(each) : []));
  return members
    .filter(({ pool }) => pool.odf !== "none")
    .flatMap((member) => {
      const { name, taints, tolerate } = member.pool;
      const listed = [...taints, ...tolerate].map(taintText);
      return nodesByBlockingTaint(plugins, member).flatMap(([taint, nodes]) =>
        about(nodes, "taintBlocksOdf", { taint, pool: name, isListed: listed.includes(taint) }),
      );
    });
}
