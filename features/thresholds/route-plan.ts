import type { Report } from "../../core/report/change.ts";
import { nameOf } from "../../kube/objects.ts";
import type { Permission } from "../../kube/permissions.ts";
import type { ThresholdCode } from "./findings.ts";
import type { ClaimedObject } from "./plan-claims.ts";
import type { Intents } from "./work.ts";

/** What a plan does by one route: through hosts, or through MachineConfigPools. */
export interface RoutePlan extends Report<ThresholdCode> {
  rollouts: Intents;
  claimsOnly: Intents;
  permissions: Permission[];
}

export function intentsOf(objects: readonly ClaimedObject[]): Intents {
  return objects.map(({ before, intent }) => [nameOf(before), intent]);
}
