import { differOnlyIn, onCoreResources } from "../../core/installs/manifest.ts";
import { keeperName, NAMESPACE } from "./contract/names.ts";
import { keysOf } from "./contract/permissions.ts";
import type { KeeperTable } from "./contract/table.ts";

const bothOf = (field: string, empty: string): [string, string] => [
  `dyn(object).${field}.orValue(${empty})`,
  `dyn(oldObject).${field}.orValue(${empty})`,
];

/** The spec of the policy that holds a keeper to the keys of its table, which RBAC cannot. */
export function limitsSpec(table: KeeperTable): object {
  const keys = keysOf(table);
  const [taints, oldTaints] = bothOf("spec.?taints", "[]").map(
    (all) => `${all}.filter(taint, !(taint.key + ":" + taint.effect in variables.taints))`,
  );
  const unchanged = ["finalizers", "ownerReferences"].map((field) => bothOf(`metadata.?${field}`, "[]").join(" == "));
  const rules = {
    labels: differOnlyIn("variables.labels", ...bothOf("metadata.?labels", "{}")),
    annotations: differOnlyIn("variables.annotations", ...bothOf("metadata.?annotations", "{}")),
    taints: [`${taints} == ${oldTaints}`, differOnlyIn('["taints"]', ...bothOf("?spec", "{}")), ...unchanged].join(
      " && ",
    ),
  };
  const user = `system:serviceaccount:${NAMESPACE}:${keeperName(table)}`;
  return {
    failurePolicy: "Fail",
    matchConstraints: onCoreResources(["UPDATE"], ["nodes"]),
    matchConditions: [{ name: "keeper", expression: `request.userInfo.username == "${user}"` }],
    variables: Object.entries(keys).map(([name, own]) => ({ name, expression: `dyn(${JSON.stringify(own)})` })),
    validations: Object.entries(rules).map(([what, expression]) => ({
      expression,
      message: `the keeper may change only its stack's own ${what}`,
      reason: "Forbidden",
    })),
  };
}
