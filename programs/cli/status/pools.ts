import { parseConfig } from "../../../planner/config.ts";
import { findMembers, type Membership } from "../../../features/pools/members.ts";
import type { Node } from "../../../kube/objects.ts";
import type { Stack } from "../stack/stack.ts";

/** The pools of the stack file or, where a program gives the settings, those of the last `up`. */
export function membershipsOf(stack: Stack, context: string, nodes: readonly Node[]): Membership[] {
  const components = stack.settings
    ? [{ settings: stack.settings, owner: stack.sites[0]?.owner }]
    : stack.applied.map(({ settings, site }) => ({ settings: JSON.parse(settings) as unknown, owner: site.owner }));
  return components.flatMap(({ settings, owner }) => {
    const config = parseConfig(settings, { context });
    return findMembers(config.pools, nodes, {
      owner: owner ?? config.owner ?? stack.defaultOwner,
      runsNodeservice: config.nodeservice !== undefined,
    });
  });
}
