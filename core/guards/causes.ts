import { count } from "../../base/text.ts";
import type { Pod, Workload } from "../../kube/objects.ts";
import { type Obstacle, type Shortage, workloadOf } from "../scheduling/index.ts";
import { type AddOns, forecastFor } from "./forecast.ts";

// Why a pod loses its node, as the values of a finding and in words.

export type Rule = Obstacle["rule"];

/** An obstacle without the names of single volumes, so that workloads with the same trouble share a finding. */
export interface Cause {
  rule: Rule;
  /** The taints, the requirements on labels, the topology key or the port. */
  details: string[];
  /** What a pool says to give the pod its tolerations, if it is an add-on's. */
  poolSetting?: string;
  /** Nothing can add a toleration to it. */
  isFixed?: boolean;
}

export function detailsOf(obstacle: Obstacle): string[] {
  if ("taints" in obstacle) return obstacle.taints;
  if ("labels" in obstacle) return obstacle.labels;
  if ("topologyKey" in obstacle) return [obstacle.topologyKey];
  return ["port" in obstacle ? obstacle.port : obstacle.key];
}

function poolSettingFor(object: Pod | Workload, { forecasts, keepWordFor, runsWordFor }: AddOns): string | undefined {
  const forecast = forecastFor(object, forecasts);
  if (forecast) return forecast.poolSettingFor(object);
  if ("template" in object.spec) return keepWordFor && `keep: [${keepWordFor(object as Workload)}]`;
  const service = runsWordFor?.(workloadOf(object as Pod));
  return service && `runs: [${service}]`;
}

/** A workload that is passed here is a DaemonSet. */
export function causeOf(obstacle: Obstacle, object: Pod | Workload, addOns: AddOns): Cause {
  const cause = { rule: obstacle.rule, details: detailsOf(obstacle) };
  if (cause.rule !== "taints") return cause;
  if ("template" in object.spec && addOns.hasFixedTolerations?.(object as Workload)) return { ...cause, isFixed: true };
  const poolSetting = poolSettingFor(object, addOns);
  return { ...cause, ...(poolSetting && { poolSetting }) };
}

export function whyText({ rule, details }: Cause, who: "it" | "they"): string {
  const [what, whose] = [details.join(" and "), who === "it" ? "its" : "their"];
  const clauses: Record<Rule, string> = {
    taints: `${who} would not tolerate ${what}`,
    passingTaints: `${who} would not tolerate ${what}`,
    nodeSelector: `${whose} node selector or affinity needs ${what}`,
    namespaceSelector: `the default node selector of ${whose} namespace needs ${what}`,
    volume: `${whose} volume needs ${what}`,
    storageClass: `${whose} StorageClass needs ${what}`,
    csiTopology: `${whose} CSI driver needs the label ${what}`,
    hostPort: `host port ${what} would be in use`,
    affinity: `${whose} pod affinity for the topology key ${what} would not be met`,
    antiAffinity: `pod anti-affinity for the topology key ${what} would be violated`,
    spread: `${whose} topology spread constraint for ${what} would be violated`,
  };
  return clauses[rule];
}

const BARRIERS: Record<Rule, string> = {
  volume: "the node affinity of their volumes",
  storageClass: "their StorageClass",
  csiTopology: "their CSI driver's topology",
  namespaceSelector: "their namespace's node selector",
  nodeSelector: "their node selector or affinity",
  taints: "taints",
  passingTaints: "taints",
  hostPort: "host ports",
  affinity: "pod affinity",
  antiAffinity: "anti-affinity",
  spread: "topology spread",
};

/** What rules the other nodes out. */
export function elsewhereText(rules: readonly Rule[]): string {
  if (rules.length === 0) return "there is no other node";
  if (rules.every((rule) => rule === "volume")) return "a volume ties them to it";
  return `every other node is ruled out by ${rules.map((rule) => BARRIERS[rule]).join(" or by ")}`;
}

/** In YAML's flow style, so that it can be pasted from one line. */
function tolerationYaml(taint: string): string {
  const [, key = "", value, effect = ""] = /^([^=:]+)(?:=(.*))?:(\w+)$/.exec(taint) ?? [];
  return `{ key: "${key}", ${value ? `value: "${value}"` : "operator: Exists"}, effect: ${effect} }`;
}

/** `target` is what to edit, and `otherwise` a sentence, without its full stop, that offers another way out. */
export function cureFor({ rule, details, poolSetting, isFixed }: Cause, target: string, otherwise: string): string {
  if (isFixed) return `${otherwise}. Its operator has no setting for tolerations, and reverts any edit.`;
  if (poolSetting)
    return `To have berth add the toleration, set ${poolSetting} in a pool that lists that taint under taints or tolerate. Or ${otherwise.replace(/^./, (first) => first.toLowerCase())}.`;
  if (rule === "taints") {
    const yaml = `tolerations: [${details.map(tolerationYaml).join(", ")}]`;
    return `${otherwise}. Or add ${yaml} to ${target} (in the pod template, or through the operator that owns it).`;
  }
  const edits: Partial<Record<Rule, string>> = {
    nodeSelector: `, or first change the selector of ${target}`,
    namespaceSelector: `, or first empty the namespace's selector (on OpenShift, annotate it openshift.io/node-selector="")`,
  };
  return `${otherwise}. Or leave the labels as they are${edits[rule] ?? ""}.`;
}

function amountText(resource: string, amount: number): string {
  const isBytes = /memory|storage|^hugepages-/.test(resource);
  if (!isBytes) return String(Number(amount.toFixed(3)));
  return amount >= 2 ** 30 ? `${Number((amount / 2 ** 30).toFixed(2))}Gi` : `${Math.round(amount / 2 ** 20)}Mi`;
}

export function shortageText({ resource, requested, mostFree, nodes }: Shortage): string {
  const [asked, free] = [amountText(resource, requested), amountText(resource, Math.max(mostFree, 0))];
  return `Each pod requests ${asked} of ${resource}, and at most ${free} is free on the ${count(nodes, "node")} that it could run on`;
}
