import { listNames } from "../../../base/text.ts";
import { ADD_ON_ROLES, hasOperator } from "../../../features/addons/index.ts";
import { KEPT, readKept } from "../../../features/addons/kept/index.ts";
import { withLastingTaints } from "../../../features/pools/index.ts";
import type { KubeApi } from "../../../kube/api.ts";
import { EFFECTS, fullName, nameOf, type Node, type Workload } from "../../../kube/objects.ts";
import { tolerates } from "../../../kube/taints.ts";
import { inWords } from "../../../planner/findings.ts";
import { addOnServiceOf, addOnsOf, keepableIn } from "../status/add-ons.ts";
import { isGap } from "../status/coverage.ts";
import { Keeping } from "../status/keeping.ts";
import type { Snapshot } from "../status/snapshot.ts";
import { objectsChanged, trialOf } from "./trial.ts";

/** For a pool with these taints and nodes: the add-ons that run there, and what the others would take. */
export type KeepOf = (taints: readonly string[], nodes: readonly Node[]) => { keep: string[]; notes: string[] };

/** No taint can shut the one out, and for the other berth has nowhere to write. */
function isWorthNaming(daemonSet: Workload): boolean {
  const { tolerations } = daemonSet.spec.template.spec;
  const goesAnywhere = EFFECTS.every(
    (effect) => effect === "PreferNoSchedule" || tolerates(tolerations, { key: "*", effect }),
  );
  return !goesAnywhere && !hasOperator(daemonSet);
}

function wordsIn(snapshot: Snapshot, keeping: Keeping): string[] {
  const words = keepableIn(snapshot).flatMap((daemonSet) => {
    const word = keeping.wordFor(daemonSet);
    return word !== fullName(daemonSet) || isWorthNaming(daemonSet) ? word : [];
  });
  return [...new Set(words)].sort();
}

/** A word holds if stating it changes nothing, adds no warning to a preview, and does not make `berth status` fail. */
export async function readKeep(api: KubeApi, snapshot: Snapshot): Promise<KeepOf> {
  const keeping = new Keeping();
  const words = wordsIn(snapshot, keeping);
  const reading = readKept(api, { ...trialOf({ keep: words }, []), claimed: [] });
  const kept = await snapshot.checks.optional("the search for add-ons to keep", reading, ADD_ON_ROLES);
  const addOns = addOnsOf(kept ? words : [], snapshot, keeping);

  function whatItTakes(word: string, taints: readonly string[], nodes: readonly Node[]): string | undefined {
    if (!kept) return undefined;
    // The planner looks into every word that was read, and this runs for each word in each pool.
    const named = new Map([[word, kept.named.get(word) ?? []]]);
    const { changes, findings } = KEPT.plan(trialOf({ tolerate: taints, keep: word }, nodes), { ...kept, named });
    const said = findings.find(({ level }) => level !== "note");
    const edits = changes.filter(({ cause }) => cause !== "record");
    if (edits.length > 0) return `would add tolerations to ${objectsChanged(edits)}.`;
    return said && `would add this to every preview: ${inWords(said).message}`;
  }

  return (taints, nodes) => {
    const hosts = nodes.map((node) => ({ node: withLastingTaints(node, []), pools: [] }));
    const verdicts = addOns.flatMap((addOn) => {
      const services = hosts.map((host) => addOnServiceOf(addOn, host, snapshot, keeping));
      if (services.every(({ coverage }) => coverage.state === "excluded")) return [];
      const gaps = services.filter(({ coverage }) => isGap(coverage));
      const unserved =
        gaps.length > 0 &&
        `is not set, because it does not run today on ${listNames(
          gaps.map(({ node }) => nameOf(node)),
          5,
        )}.`;
      // Where a taint that the pool leaves out is in the way, the planner would only say so at more length.
      return { word: addOn.name, obstacle: whatItTakes(addOn.name, taints, unserved ? [] : nodes) ?? unserved };
    });
    return {
      keep: verdicts.flatMap(({ word, obstacle }) => (obstacle ? [] : word)),
      notes: verdicts.flatMap(({ word, obstacle }) => (obstacle ? `keep: [${word}] ${obstacle}` : [])),
    };
  };
}
