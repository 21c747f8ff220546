import { isMap } from "../../base/json.ts";
import { nameOf, type Node } from "../../kube/objects.ts";
import { listNames } from "../../base/text.ts";
import type { Change, ChangeGroup } from "../../core/report/report.ts";
import { type AgentPod, bundleName, environment } from "./daemon-set.ts";
import { poolsOf, withDefaults, withoutFootprint } from "./contract/footprint.ts";
import { CLAIMS, DEFAULTS, MEASURED_ANNOTATIONS, TOPOLOGY } from "./contract/keys.ts";
import type { Live, LiveDaemonSet } from "./live.ts";
import { DAEMON_SET, NAMESPACE, POOL_TABLE } from "./contract/names.ts";
import { type PoolTable, type Section, SECTIONS, wishesFor } from "./contract/pool-table.ts";

type Facts = Record<string, string | undefined>;

function differences(from: Facts, to: Facts): Change[] {
  const subjects = Object.keys({ ...to, ...from }).filter((subject) => from[subject] !== to[subject]);
  return subjects.map((subject) => ({ subject, from: from[subject], to: to[subject] }));
}

function parsed(text: string | undefined): unknown {
  try {
    return JSON.parse(text ?? "");
  } catch {
    return undefined;
  }
}

/** `disks.minSize` and the like. */
function flattened(value: unknown, path: string[] = []): Facts {
  if (!isMap(value)) return value === undefined ? {} : { [path.join(".")]: JSON.stringify(value) };
  return Object.assign({}, ...Object.entries(value).map(([key, field]) => flattened(field, [...path, key]))) as Facts;
}

function liveFacts({ spec: { template } }: LiveDaemonSet): Facts {
  const {
    containers: [container],
    imagePullSecrets,
    volumes,
  } = template.spec;
  const variable = (wanted: string): string | undefined => container?.env?.find(({ name }) => name === wanted)?.value;
  return {
    image: container?.image,
    imagePullSecrets: imagePullSecrets?.map(({ name }) => name).join(),
    agent: volumes?.find(({ configMap }) => configMap)?.configMap?.name,
    version: variable("BERTH_VERSION"),
    ...flattened(parsed(variable("BERTH_SETTINGS"))),
  };
}

export function podFacts(pod: AgentPod): Facts {
  return {
    image: pod.image.image,
    imagePullSecrets: pod.image.imagePullSecrets.join() || undefined,
    agent: bundleName(pod.bundle),
    version: environment(pod)["BERTH_VERSION"],
    ...flattened(pod.config),
  };
}

function poolFacts(table: unknown): Facts {
  const pools: unknown[] = isMap(table) && Array.isArray(table["pools"]) ? table["pools"] : [];
  const named = pools.filter(isMap).map(({ name, ...pool }) => flattened(pool, [`pool ${JSON.stringify(name)}`]));
  const facts = Object.entries(Object.assign({}, ...named) as Facts);
  return Object.fromEntries(facts.filter(([, value]) => value !== "[]"));
}

/** A pool can name thousands of nodes, so only those that leave and join it are shown. */
function shortened(change: Change): Change {
  if (!change.subject.endsWith(".match.names")) return change;
  const namesIn = (text?: string): Set<string> => new Set([parsed(text) ?? []].flat().map(String));
  const [from, to] = [namesIn(change.from), namesIn(change.to)];
  const only = (own: Set<string>, other: Set<string>): string | undefined =>
    listNames([...own].filter((name) => !other.has(name))) || undefined;
  return { ...change, from: only(from, to), to: only(to, from) };
}

function groupOf(kind: string, name: string, changes: Change[]): ChangeGroup[] {
  return changes.length > 0 ? [{ kind, names: [`${NAMESPACE}/${name}`], changes }] : [];
}

/** What changes for the agents. Pulumi's own diff shows the other objects. */
export function agentChanges({ daemonSet, table: liveTable }: Live, pod: AgentPod, table: PoolTable): ChangeGroup[] {
  if (!daemonSet) return groupOf("DaemonSet", DAEMON_SET, [{ subject: "image", to: pod.image.image, note: "new" }]);
  const pools = differences(poolFacts(parsed(liveTable?.data?.[POOL_TABLE.key])), poolFacts(table)).map(shortened);
  return [
    ...groupOf("DaemonSet", DAEMON_SET, differences(liveFacts(daemonSet), podFacts(pod))),
    ...groupOf(
      "ConfigMap",
      POOL_TABLE.name,
      pools.map((change) => ({ ...change, note: "for nodes that join later" })),
    ),
  ];
}

function nodeChanges(before: Node, after: Node, section: Section, keys: readonly string[]): Change[] {
  const facts = ({ metadata }: Node): Facts =>
    Object.fromEntries(keys.map((key) => [`${section.slice(0, -1)} ${key}`, metadata[section]?.[key]]));
  return differences(facts(before), facts(after));
}

export function lacksDefault({ metadata }: Node): boolean {
  return SECTIONS.some((section) => Object.keys(DEFAULTS[section]).some((key) => !metadata[section]?.[key]));
}

/** The defaults that an agent will fill in. What the pools set shows with the pools. */
export function defaultChanges(node: Node, table: PoolTable): Change[] {
  const { node: after } = withDefaults(node, table);
  if (after === node) return [];
  const pools = poolsOf(table, node);
  return SECTIONS.flatMap((section) => {
    const keys = Object.keys(DEFAULTS[section]).filter((key) => wishesFor(pools, section, key, node).length === 0);
    return nodeChanges(node, after, section, keys).map((change) => ({ ...change, note: "nodeservice default" }));
  });
}

/** What differs from node to node is one line, so that nodes stay in groups. */
export function removalChanges(node: Node): Change[] {
  const after = withoutFootprint(node);
  const filled = SECTIONS.flatMap((section) => nodeChanges(node, after, section, Object.keys(DEFAULTS[section])));
  const restored = nodeChanges(node, after, "annotations", [TOPOLOGY]).filter(({ to }) => to !== undefined);
  const isMeasured = nodeChanges(node, after, "annotations", MEASURED_ANNOTATIONS).length > 0;
  return [
    ...filled,
    ...restored.map((change) => ({ ...change, note: "restored" })),
    ...(isMeasured ? [{ subject: "annotations", from: "disk lists and all else that the nodeservice measured" }] : []),
  ];
}

export function claimChanges(before: Node, after: Node): Change[] {
  return nodeChanges(before, after, "annotations", [CLAIMS]);
}

export function byNode(nodes: readonly Node[], changesOf: (node: Node) => Change[]): ChangeGroup[] {
  const changed = nodes.map((node) => ({ node, changes: changesOf(node) })).filter(({ changes }) => changes.length > 0);
  return [...Map.groupBy(changed, ({ changes }) => JSON.stringify(changes)).values()].map((alike) => ({
    kind: "Node",
    names: alike.map(({ node }) => nameOf(node)),
    changes: alike[0]?.changes ?? [],
  }));
}
