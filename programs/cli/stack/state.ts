import type { GateSpec } from "../../../components/deploy.ts";
import type { RolloutSpec } from "../../../features/nodeservice/apply/rollout.ts";
import type { StackContext } from "../../../core/steps/stack-context.ts";
import { isMap } from "../../../base/json.ts";
import type { OverlaySpec } from "../../../core/overlay/work.ts";

/** What a component was given in its last finished `up`. */
export interface Applied {
  site: StackContext;
  /** As JSON. */
  settings: string;
  isSecret: boolean;
}

export interface State {
  /** One for each of berth's components, also if its `up` did not finish. */
  sites: StackContext[];
  applied: Applied[];
  /** What a config with secrets has put on nodes, also in an `up` that did not finish and so left no settings. */
  markedValues: unknown[];
  /** The URNs of the objects that the Kubernetes provider keeps. */
  objects: string[];
  /** The version, code and settings of the agent that the stack last rolled out. */
  agent?: Partial<Record<string, string>>;
}

interface Resource {
  urn: string;
  type: string;
  inputs?: { site?: unknown; spec?: unknown };
}

/** An export with secrets shown still wraps each, with its value as JSON. */
function plaintextOf(value: unknown): string | undefined {
  const plaintext = isMap(value) && "4dabf18193072939515e22adb298388d" in value && value["plaintext"];
  return typeof plaintext === "string" ? plaintext : undefined;
}

function unwrapped(value: unknown): unknown {
  const plaintext = plaintextOf(value);
  if (plaintext !== undefined) return unwrapped(JSON.parse(plaintext));
  if (!isMap(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, unwrapped(field)]));
}

/** Racks that come from a node's label, and the words for a pool's booleans, are not from the config. */
function valuesSetBy({ part, groups }: OverlaySpec): unknown[] {
  const pools = Object.entries(groups).filter(([key]) => part === "pools" && !key.includes(" in rack "));
  const values = pools.flatMap(([, { set = {} }]) => Object.values(set));
  return values
    .map((value) => (isMap(value) ? value["value"] : value))
    .filter((value) => value !== "true" && value !== "false");
}

export function readState({ resources = [] }: { resources?: Resource[] } = {}): State {
  const steps = resources
    .filter(({ type, inputs }) => type.startsWith("berth:") && inputs?.site)
    .map(({ type, inputs }) => ({ type, site: unwrapped(inputs?.site) as StackContext, spec: inputs?.spec }));
  const rollout = steps.find(({ type }) => type === "berth:index:NodeServiceRollout");
  return {
    sites: [...new Map(steps.toReversed().map(({ site }) => [site.scope, site])).values()],
    applied: steps
      .filter(({ type }) => type === "berth:index:Gate")
      .map(({ site, spec }) => ({ site, ...(unwrapped(spec) as GateSpec), isSecret: plaintextOf(spec) !== undefined })),
    markedValues: steps
      .filter(({ type, spec }) => type === "berth:index:Overlay" && plaintextOf(spec) !== undefined)
      .flatMap(({ spec }) => valuesSetBy(unwrapped(spec) as OverlaySpec)),
    objects: resources.filter(({ type }) => type.startsWith("kubernetes:")).map(({ urn }) => urn),
    agent: rollout && (JSON.parse((unwrapped(rollout.spec) as RolloutSpec).pod) as State["agent"]),
  };
}
