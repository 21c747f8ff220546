import { nameOf, type Pod } from "../../kube/objects.ts";
import { podSubject, type Subject } from "../report/subject.ts";
import { workloadsOf } from "../scheduling/index.ts";

/** Pods by workload, as people know them. `nodeOf` tells where each is, for a finding that should say so. */
export function byWorkload(pods: readonly Pod[], nodeOf?: (pod: Pod) => string | undefined): Subject[] {
  return workloadsOf(pods).map(({ workload: { kind, namespace, name }, pods: own }): Subject => {
    const [first] = own;
    const nodes = [...new Set(own.flatMap((pod) => (nodeOf ?? nodeOfPod)(pod) ?? []))].sort();
    const target = { name: `${namespace}/${name}`, nodes };
    if (first && kind === "Pod") return { ...podSubject(first, nodeOf?.(first)), target };
    // A pod and the one that replaces it have one name.
    const names = [...new Set(own.map(nameOf))];
    return { type: "pods", kind, namespace, name, pods: names, ...(nodeOf && { nodes }), target };
  });
}

export function nodeOfPod({ spec }: Pod): string | undefined {
  return spec.nodeName;
}

/** Puts together the things whose finding would have the same values. */
export function byValues<Values, T>(items: readonly (readonly [Values, readonly T[]])[]): [Values, T[]][] {
  const alike = Map.groupBy(items, ([values]) => JSON.stringify(values));
  return [...alike.values()].flatMap((same) =>
    same.slice(0, 1).map(([values]): [Values, T[]] => [values, same.flatMap(([, things]) => things)]),
  );
}
