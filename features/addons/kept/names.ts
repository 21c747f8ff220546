import { cached } from "../../../base/cache.ts";
import { isMap, valueAt } from "../../../base/json.ts";
import { hintFor } from "../../../core/settings/values.ts";
import { registersPlugin } from "../../../core/storage/index.ts";
import { fullName, nameOf, type Workload } from "../../../kube/objects.ts";
import type { Pool, PoolWithNodes } from "../../pools/index.ts";
import type { CustomAddOn } from "../custom-add-on.ts";
import { fromSettings, matchesAny } from "./custom.ts";
import type { Keepable } from "./route.ts";
import { KNOWN_ADD_ONS } from "./table.ts";

// What the words of `keep` and `keepOff` stand for.

export const STORAGE = "storage";

const ODF_HAS_A_KEY = "ODF has a key of its own; set the pool's odf to mount, host or none";

export interface KeepConfig {
  addons: CustomAddOn[];
  pools: Pool[];
}

function isPattern(word: string): boolean {
  return word.includes("/");
}

/** The stack's own come first, so that they can put berth right about a DaemonSet. */
export function addOnsWith(customs: readonly CustomAddOn[]): Keepable[] {
  return [...customs.map(fromSettings), ...KNOWN_ADD_ONS];
}

export function addOnOf(daemonSet: Workload, addOns: readonly Keepable[]): Keepable | undefined {
  return addOns.find((addOn) => addOn.has(daemonSet));
}

/** The word that keeps a DaemonSet, and as little else as can be. */
export function keepWordFor(daemonSet: Workload, customs: readonly CustomAddOn[] = []): string {
  return addOnOf(daemonSet, addOnsWith(customs))?.name ?? fullName(daemonSet);
}

/** Whether a word stands for a DaemonSet. `isPlugin` tells those of `storage`. */
export function names(
  word: string,
  daemonSet: Workload,
  addOns: readonly Keepable[],
  isPlugin: (daemonSet: Workload) => boolean = ({ spec }) => registersPlugin(spec.template.spec),
): boolean {
  if (isPattern(word)) return matchesAny([word], daemonSet);
  if (word === STORAGE) return isPlugin(daemonSet);
  const own = addOnOf(daemonSet, addOns);
  return own !== undefined && addOns.some((addOn) => addOn.name === word && [addOn, addOn.includes].includes(own));
}

/** `names`, for a stack with these add-ons of its own. */
export function namerFor(customs: readonly CustomAddOn[]): (word: string, daemonSet: Workload) => boolean {
  const addOns = addOnsWith(customs);
  return (word, daemonSet) => names(word, daemonSet, addOns);
}

/** Gives the function that tells whether a pool of a node says that a DaemonSet is meant to stay off it. */
export function keptOffBy(
  members: readonly PoolWithNodes[],
  customs: readonly CustomAddOn[] = [],
): (daemonSet: Workload, node: string) => boolean {
  const standsFor = namerFor(customs);
  const rules = members
    .filter(({ pool }) => pool.keepOff.length > 0)
    .map(({ pool, nodes }) => {
      const verdicts = new Map<Workload, boolean>();
      const isNamed = (daemonSet: Workload): boolean =>
        cached(verdicts, daemonSet, () => pool.keepOff.some((word) => standsFor(word, daemonSet)));
      return { isNamed, nodes: new Set(nodes.map(nameOf)) };
    });
  return (daemonSet, node) => rules.some(({ isNamed, nodes }) => nodes.has(node) && isNamed(daemonSet));
}

function keysAt(settings: unknown, key: string): string[] {
  const map = valueAt(settings, [key]);
  return isMap(map) ? Object.keys(map) : [];
}

/**
 * The words that stand for nothing, and the stack's own add-ons that have a name of berth's, each with its path. It takes
 * the settings as they are written, so that these are reported together with all other mistakes.
 */
export function findNameMistakes(settings: unknown): { path: string[]; message: string }[] {
  const builtIn = [STORAGE, ...KNOWN_ADD_ONS.map(({ name }) => name)];
  const own = keysAt(settings, "addons").map((name) => name.trim());
  const known = [...builtIn, ...own];
  const paths = keysAt(settings, "pools").flatMap((pool) => ["keep", "keepOff"].map((key) => ["pools", pool, key]));
  const unknown = paths.flatMap((path) =>
    [valueAt(settings, path)]
      .flat()
      .flatMap((word) => (typeof word === "string" ? word.trim() : []))
      .filter((word) => word !== "" && !isPattern(word) && !known.includes(word))
      .map((word) => ({
        path,
        message:
          word === "odf"
            ? ODF_HAS_A_KEY
            : `"${word}" is neither an add-on nor a DaemonSet's namespace/name; ${hintFor(word, known, "add-ons")}`,
      })),
  );
  const taken = own.filter((name) => builtIn.includes(name));
  return [
    ...unknown,
    ...taken.map((name) => ({
      path: ["addons", name],
      message: "is the name of a built-in add-on; choose another name",
    })),
  ];
}
