import { consentForRun, CONSENTS, EVERYTHING, type Grant, patternsOf, type Target } from "./consent.ts";

// The consent that a refusal asks for.

/** For one kind of consent. More would not read as one line. */
const MOST_PATTERNS = 8;
/** Any number of names are spelled out while they are no longer than this together. */
const MOST_CHARACTERS = 300;

function sharedStart(first: string, last: string): string {
  let length = 0;
  while (length < first.length && first[length] === last[length]) length++;
  return first.slice(0, length);
}

function fitOnALine(names: readonly string[]): boolean {
  return names.length <= MOST_PATTERNS || names.join(", ").length <= MOST_CHARACTERS;
}

/** Few patterns that match all the names: their longest beginnings of which there are few enough. */
function shortened(names: readonly string[]): string[] {
  const sorted = [...new Set(names)].sort();
  if (fitOnALine(sorted)) return sorted;
  const overlaps = sorted.slice(1).map((name, index) => sharedStart(sorted[index] ?? "", name).length);
  // Neighbours part where they overlap least.
  const length = overlaps.sort((a, b) => a - b)[MOST_PATTERNS - 1];
  return [...Map.groupBy(sorted, (name) => name.slice(0, length)).values()].map(([first = "", ...rest]) => {
    if (rest.length === 0) return first;
    const start = sharedStart(first, rest.at(-1) ?? "");
    return first.includes("/") && !start.includes("/") ? `${start}*/*` : `${start}*`;
  });
}

/** The narrowest patterns that cover some targets and fit on a line. Many workloads on few nodes go by the nodes. */
function narrowestPatterns(targets: readonly Target[]): string[] {
  if (targets.some(({ name, nodes }) => name === undefined && !nodes?.length)) return [EVERYTHING];
  const nodesOf = (some: readonly Target[]): string[] => [...new Set(some.flatMap(({ nodes = [] }) => nodes))];
  const names = [...new Set(targets.flatMap(({ name }) => name ?? []))];
  const isByNode = !fitOnALine(names) && targets.every(({ nodes }) => nodes?.length);
  if (isByNode && nodesOf(targets).length <= MOST_PATTERNS) return nodesOf(targets).sort();
  return [...shortened(nodesOf(targets.filter(({ name }) => name === undefined))), ...shortened(names)];
}

/** The same, with each target that would lose its data spelled out. */
export function narrowestFor(targets: readonly Target[]): string[] {
  const { named = [], others = [] } = Object.groupBy(targets, ({ losesData }) => (losesData ? "named" : "others"));
  return [...new Set([...narrowestPatterns(others), ...named.flatMap(({ name }) => name ?? []).sort()])];
}

function inYaml(pattern: string): string {
  return /^[a-z]/i.test(pattern) && !/^(true|false|null)$/i.test(pattern) ? pattern : `"${pattern}"`;
}

/** For each kind of consent among the grants: its entry in `berth:allow`, and its word in `BERTH_ALLOW`. */
function spelled(grants: readonly Grant[]): { entry: string; word: string }[] {
  return CONSENTS.flatMap((consent) => {
    const patterns = patternsOf(grants, consent);
    if (patterns.length === 0) return [];
    // A workload's name is more than `*` where the workload would lose its data.
    if (patterns.includes(EVERYTHING) && !patterns.some((pattern) => pattern.includes("/")))
      return { entry: consent, word: consent };
    return { entry: `{${consent}: [${patterns.map(inYaml).join(", ")}]}`, word: `${consent}:${patterns.join("+")}` };
  });
}

/** A new `BERTH_ALLOW` takes the place of this run's, so it repeats that. */
export function howToConsent(needed: readonly Grant[]): string {
  const entries = spelled(needed).map(({ entry }) => entry);
  const words = spelled(consentForRun(needed))
    .map(({ word }) => word)
    .join(",");
  const variable = `BERTH_ALLOW=${words.includes("*") ? `'${words}'` : words}`;
  return `To go ahead anyway, add ${entries.join(", ")} to berth:allow, or set ${variable} for one run.`;
}
