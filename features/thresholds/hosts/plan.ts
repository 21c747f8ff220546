import { gather } from "../../../core/report/finding.ts";
import { nodeSubject } from "../../../core/report/subject.ts";
import { NODES } from "../../../kube/collections.ts";
import { nameOf } from "../../../kube/objects.ts";
import { changesClaimsOnly } from "../claims.ts";
import { about } from "../findings.ts";
import { isBehind, mayRestart, type StatesOf } from "../node-state.ts";
import type { ClaimedObject } from "../plan-claims.ts";
import type { ThresholdSnapshot } from "../request.ts";
import { intentsOf, type RoutePlan } from "../route-plan.ts";
import { HOST_PODS } from "./pods.ts";
import { findEndedByRestart } from "./readmission.ts";

export function planHosts(
  hosts: readonly ClaimedObject[],
  statesOf: StatesOf,
  { interrupted, pods }: ThresholdSnapshot,
): RoutePlan {
  const needsEditor = (host: ClaimedObject): boolean =>
    interrupted.includes(nameOf(host.before)) ||
    statesOf(host).some(isBehind) ||
    (host.after !== host.before && !changesClaimsOnly(host));
  const rollouts = [
    ...new Map([...interrupted.map((name) => [name, {}] as const), ...intentsOf(hosts.filter(needsEditor))]),
  ];
  const claimsOnly = intentsOf(hosts.filter((host) => host.after !== host.before && !needsEditor(host)));

  const restarting = hosts.flatMap(statesOf).filter(mayRestart);
  const findings = [
    ...gather(restarting.flatMap((state) => findEndedByRestart(state, pods.get(nameOf(state.node)) ?? []))),
    ...about(interrupted.map(nodeSubject), "thresholdChangeInterrupted"),
    ...about(
      rollouts.map(([name]) => nodeSubject(name)),
      "kubeletRestarts",
    ),
  ];
  const permissions = [
    ...(rollouts.length > 0 ? ["create", "get", "delete"].map((verb) => ({ verb, collection: HOST_PODS })) : []),
    ...(rollouts.length + claimsOnly.length > 0 ? [{ verb: "patch", collection: NODES }] : []),
  ];
  return { changes: [], findings, rollouts, claimsOnly, permissions };
}
