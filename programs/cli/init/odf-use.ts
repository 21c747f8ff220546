import { listNames } from "../../../base/text.ts";
import { isRefusal } from "../../../core/report/finding.ts";
import { type Discovery, ODF, STORAGE_LABEL } from "../../../features/addons/odf/index.ts";
import type { Pool } from "../../../features/pools/index.ts";
import { byName, type Node } from "../../../kube/objects.ts";
import { inWords } from "../../../planner/findings.ts";
import { isGap } from "../status/coverage.ts";
import { driversOf } from "../status/drivers.ts";
import type { Snapshot } from "../status/snapshot.ts";
import type { Status } from "../status/status.ts";
import { objectsChanged, trialOf } from "./trial.ts";

type Use = Pool["odf"];

/** For a pool with these taints and nodes: the most that ODF does there already, and what more would take. */
export type OdfUseOf = (taints: readonly string[], nodes: readonly string[]) => { use: Use; notes: string[] };

/** What the real planner would change or say for a pool with these taints, nodes and use. */
function whatItTakes(use: Use, taints: readonly string[], nodes: Node[], discovery: Discovery): string | undefined {
  const { changes, findings } = ODF.plan(trialOf({ tolerate: taints, odf: use }, nodes), discovery);
  if (findings.some(isRefusal)) return "cannot be set until the problems with ODF are fixed.";
  if (changes.length > 0) return `would add tolerations to ${objectsChanged(changes)}.`;
  const warning = findings.find(({ level }) => level === "warning");
  if (warning?.code === "taintBlocksOdf") return cannotMount(warning.subjects.map(({ name }) => name));
  return warning && `would add this warning to every preview: ${inWords(warning).message}`;
}

function cannotMount(names: readonly string[]): string | undefined {
  return names.length > 0
    ? `is not set, because ODF volumes cannot be mounted today on ${listNames(names)}.`
    : undefined;
}

/** A use holds if stating it changes nothing, adds no warning to a preview, and does not make `berth status` fail. */
export function odfUsesIn(snapshot: Snapshot, status: Status): OdfUseOf {
  const { discovery } = snapshot;
  const nodeNamed = byName(snapshot.nodes);
  const drivers = driversOf(snapshot).flatMap(({ name, isOdf }) => (isOdf ? name : []));
  const unserved = status.nodes.filter(({ storage }) =>
    storage.some((coverage) => drivers.includes(coverage.driver) && isGap(coverage)),
  );
  const gaps = new Set(unserved.map(({ name }) => name));

  return (taints, names) => {
    const nodes = names.flatMap((name) => nodeNamed.get(name) ?? []);
    const isLabelled = nodes.length > 0 && nodes.every(({ metadata }) => STORAGE_LABEL in (metadata.labels ?? {}));
    const notes: string[] = [];
    for (const use of isLabelled && discovery.namespace ? (["host", "mount"] as const) : (["mount"] as const)) {
      const obstacle =
        whatItTakes(use, taints, nodes, discovery) ?? cannotMount(names.filter((name) => gaps.has(name)));
      if (obstacle === undefined) return { use, notes };
      notes.push(`odf: ${use} ${obstacle}`);
    }
    return { use: "none", notes };
  };
}
