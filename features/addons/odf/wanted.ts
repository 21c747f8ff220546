import type { Toleration } from "../../../kube/objects.ts";
import { minimalTolerations, tolerationFor } from "../../../kube/taints.ts";
import type { Pool } from "../../pools/index.ts";
import { isForNodePlugins, type Route } from "./route.ts";
import type { OdfConfig } from "./schema.ts";

/** The tolerations that a stack wants ODF to have. */
export interface Wanted {
  nodePlugins: Toleration[];
  /** For every other part. */
  others: Toleration[];
}

export function wantedBy(config: OdfConfig, pools: readonly Pool[]): Wanted {
  const derived = (use: Pool["odf"]): Toleration[] =>
    pools
      .filter(({ odf }) => odf === use)
      .flatMap(({ taints, tolerate }) => [...taints, ...tolerate].map(tolerationFor));
  const others = minimalTolerations([...config.tolerations, ...derived("host")]);
  return { nodePlugins: minimalTolerations([...others, ...config.nodePluginTolerations, ...derived("mount")]), others };
}

export function wantedOn(route: Pick<Route, "parts">, wanted: Wanted): Toleration[] {
  return isForNodePlugins(route) ? wanted.nodePlugins : wanted.others;
}
