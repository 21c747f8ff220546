import * as z from "zod";
import { UserError } from "../../base/errors.ts";
import { isMap } from "../../base/json.ts";
import { EFFECTS, type Labels, type Requirement, type Taint } from "../../kube/objects.ts";
import { parseSelector, requirementsOf } from "../../kube/selectors.ts";
import { isTransient, taintId } from "../../kube/taints.ts";
import { either, flag, listOf, mapOf, oneOf, section, text, verbatim } from "../../core/settings/values.ts";
import { evictionSchema, type Thresholds } from "../thresholds/index.ts";
import { MEASURED_ANNOTATIONS, RACK } from "../nodeservice/contract/keys.ts";
import {
  daemonSetPattern,
  effect,
  keyName,
  labelValue,
  objectName,
  plainName,
  taint,
} from "../../core/settings/syntax.ts";
import type { Match } from "../../kube/node-match.ts";
import type { NodePool } from "./contract/model.ts";

export const MOST_POOLS = 200;

/** A pool as parsed. */
export interface Pool extends NodePool {
  mayBeEmpty: boolean;
  tolerate: Taint[];
  odf: "mount" | "host" | "none";
  /** These two have names of add-ons, and DaemonSets as `namespace/name` with `*`. */
  keep: string[];
  keepOff: string[];
  /** Names of services, and Deployments or StatefulSets as `namespace/name`. */
  runs: string[];
  eviction?: Thresholds;
}

const selectorString = text.transform((written, context): Requirement[] => {
  try {
    const requirements = parseSelector(written);
    for (const { key, values = [] } of requirements) {
      const results = [keyName.safeParse(key), ...values.map((value) => labelValue.safeParse(value))];
      for (const { message } of results.flatMap(({ error }) => error?.issues ?? [])) context.addIssue(message);
    }
    return requirements;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    context.addIssue(error.message);
    return [];
  }
});

const selectorMap = mapOf(keyName, labelValue)
  .transform((matchLabels) => requirementsOf({ matchLabels }))
  .refine((requirements) => requirements.length > 0, "is empty; for every Linux node, write kubernetes.io/os=linux");

const annotationKey = keyName
  .refine((key) => !key.startsWith("berth/"), "is reserved for berth's own records; leave it out")
  .refine((key) => ![...MEASURED_ANNOTATIONS].includes(key), "is measured by the nodeservice; leave it out");

/** HPE spells its values `True` and `False`, and YAML has lost the letter case of a boolean. */
const annotations = z.preprocess(
  (given, context) => {
    for (const [key, value] of isMap(given) ? Object.entries(given) : []) {
      const message = "YAML read this as a boolean, perhaps not as you wrote it; quote it";
      if (key.startsWith("hpe.com/") && typeof value === "boolean")
        context.addIssue({ code: "custom", path: [key], message });
    }
    return given;
  },
  mapOf(annotationKey, verbatim),
);

const NOT_OURS = "is added and removed by Kubernetes itself; leave it out";

/** `key` stands for all three effects. A value is allowed, so that a taint can be pasted whole, but does not count. */
const taintToRemove = text
  .transform((written): unknown => ({ key: written.split(/[=:]/)[0], effect: written.split(":")[1] }))
  .pipe(z.object({ key: keyName, effect: effect.optional() }))
  .refine((named) => !isTransient(named), NOT_OURS)
  .transform(({ key, effect: only }) => (only ? [only] : EFFECTS).map((each) => ({ key, effect: each })));

/** Which add-ons there are is checked with the whole config, because the stack can have its own. */
const addOnOrDaemonSets = either((given) => String(given).includes("/"), daemonSetPattern, text);

const fields = section({
  selector: either(isMap, selectorMap, selectorString).optional().describe("A kubectl selector or a map of labels."),
  nodes: listOf(objectName).optional().describe("Node names, instead of a selector."),
  except: listOf(objectName).optional().describe("Names of nodes that the selector leaves out."),
  mayBeEmpty: flag.default(false).describe("true if the pool may match no node, as when it scales to zero."),
  compute: flag.optional().describe("The hpe.com/compute label. false is only a hint to the scheduler."),
  dataplatform: flag.optional().describe("The hpe.com/dataplatform label. false is only a hint to the scheduler."),
  usenode: flag.optional().describe("The hpe.com/usenode label. false rules the node out."),
  exclusivecluster: plainName
    .transform((name) => name.replace(/^none$/i, "none"))
    .optional()
    .describe("none, or the one storage cluster that may use these nodes."),
  rack: plainName.optional().describe("The hpe.com/rack annotation."),
  rackFromLabel: keyName.optional().describe("The node label whose value is copied to the hpe.com/rack annotation."),
  labels: mapOf(keyName, labelValue).default({}).describe("Other labels to set on the nodes."),
  annotations: annotations.default({}).describe("Other annotations to set on the nodes."),
  taints: listOf(taint.refine((parsed) => !isTransient(parsed), NOT_OURS))
    .default([])
    .describe("Taints to set on the nodes: key=value:Effect, key:Effect or {key, value, effect}."),
  tolerate: listOf(taint)
    .default([])
    .describe("Taints that somebody else sets here. ODF and kept add-ons get tolerations for them."),
  remove: section({
    labels: listOf(keyName).default([]),
    annotations: listOf(annotationKey).default([]),
    taints: listOf(taintToRemove).default([]),
  })
    .prefault({})
    .describe("Keys of labels, annotations and taints to remove from the nodes. A destroy restores them."),
  odf: oneOf(["mount", "host", "none"])
    .default("mount")
    .describe("mount: pods can use ODF volumes here. host: ODF itself can run here. none: neither."),
  keep: listOf(addOnOrDaemonSets)
    .default([])
    .describe(
      "What must keep running here despite the taints: storage, an add-on such as dns, or a DaemonSet's namespace/name.",
    ),
  keepOff: listOf(addOnOrDaemonSets)
    .default([])
    .describe("Add-ons and DaemonSets that are meant to stay off these nodes."),
  runs: listOf(text).default([]).describe("Services that move here, such as router, or a workload's namespace/name."),
  eviction: evictionSchema.optional().describe("The kubelet's hard eviction thresholds."),
});

type Fields = z.output<typeof fields>;

/** These only ask which keys are there, so they are checked even where a value is wrong. */
const always = { when: ({ value }: { value: unknown }): boolean => isMap(value) };

function matchOf({ selector, except = [], nodes }: Fields): Match {
  if (!selector) return { names: [...new Set(nodes)] };
  return except.length > 0 ? { requirements: selector, except: [...new Set(except)] } : { requirements: selector };
}

function hpeLabels({ compute, dataplatform, usenode, exclusivecluster }: Fields): Labels {
  const given = Object.entries({ compute, dataplatform, usenode, exclusivecluster });
  return Object.fromEntries(
    given.flatMap(([key, value]) => (value === undefined ? [] : [[`hpe.com/${key}`, String(value)]])),
  );
}

function contradictions(given: Fields, pool: Omit<Pool, "name">): string[] {
  const removedTaints = pool.remove.taints.map(taintId);
  const taintIds = [...new Set(pool.taints.map((each) => `${taintId(each)}=${each.value ?? ""}`))].map((id) =>
    id.replace(/=.*/, ""),
  );
  const setsRack = given.rack !== undefined || given.rackFromLabel !== undefined;
  const annotationKeys = [...Object.keys(pool.annotations), ...(setsRack ? [RACK] : [])];
  const twice = [
    ...Object.keys(hpeLabels(given)).filter((key) => key in given.labels),
    ...(setsRack && RACK in given.annotations ? [RACK] : []),
    ...taintIds.filter((id, index) => taintIds.indexOf(id) < index),
  ];
  const setAndRemoved = [
    ...pool.remove.labels.filter((key) => Object.hasOwn(pool.labels, key)),
    ...pool.remove.annotations.filter((key) => annotationKeys.includes(key)),
    ...[...pool.taints, ...pool.tolerate].map(taintId).filter((id) => removedTaints.includes(id)),
  ];
  return [
    ...twice.map((key) => `sets ${key} twice; keep one`),
    ...setAndRemoved.map((key) => `both has and removes ${key}; keep one`),
    ...pool.keep.filter((word) => pool.keepOff.includes(word)).map((word) => `has ${word} under both keep and keepOff`),
  ];
}

const pool = fields
  .refine(({ selector, nodes }) => selector !== undefined || nodes !== undefined, {
    error: "needs a selector that is not empty, or a list of nodes",
    ...always,
  })
  .refine(({ selector, nodes }) => !selector || !nodes, { error: "has both selector and nodes; keep one", ...always })
  .refine(({ nodes, except }) => !nodes || !except, {
    error: "has both nodes and except; remove those names from nodes instead",
    ...always,
  })
  .refine(({ rack, rackFromLabel }) => !rack || !rackFromLabel, {
    error: "has both rack and rackFromLabel; keep one",
    ...always,
  })
  .refine(({ nodes, mayBeEmpty }) => nodes?.length !== 0 || mayBeEmpty, "lists no nodes; name some, or set mayBeEmpty")
  .transform((given, context): Omit<Pool, "name"> => {
    const { mayBeEmpty, rack, rackFromLabel, taints, tolerate, remove, odf, keep, keepOff, runs, eviction } = given;
    const parsed = {
      match: matchOf(given),
      labels: { ...hpeLabels(given), ...given.labels },
      annotations: { ...(rack && { [RACK]: rack }), ...given.annotations },
      remove: { ...remove, taints: remove.taints.flat() },
      ...{ mayBeEmpty, rackFromLabel, taints, tolerate, odf, keep, keepOff, runs, eviction },
    };
    for (const message of contradictions(given, parsed)) context.addIssue(message);
    return parsed;
  });

export const poolsSchema: z.ZodType<Pool[]> = z
  .preprocess(
    (pools, context) => {
      const amount = isMap(pools) ? Object.keys(pools).length : 0;
      if (amount > MOST_POOLS) context.addIssue(`has ${amount} pools, and the limit is ${MOST_POOLS}; split the stack`);
      return pools;
    },
    mapOf(plainName, pool),
  )
  .transform((pools) => Object.entries(pools).map(([name, parsed]) => ({ name, ...parsed })));
