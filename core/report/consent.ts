import { UserError } from "../../base/errors.ts";
import { hasWildcard, wildcard } from "../../base/wildcards.ts";

export const CONSENTS = ["evictions", "reboots", "stranding", "leftovers"] as const;
export type Consent = (typeof CONSENTS)[number];

declare const GRANT: unique symbol;
/**
 * One consent that was given, as state and `BERTH_ALLOW` spell it: `reboots`, or narrowed, `reboots:worker-*`.
 * The brand makes `given.includes("reboots")` a compile error, which would pass over the narrowed ones. Ask `allows`.
 */
export type Grant = string & { readonly [GRANT]: true };

/** What a pattern can name of something that would be harmed. With neither, only consent that is not narrowed will do. */
export interface Target {
  /** `namespace/name` of a workload, or `Kind/name` of another object. */
  name?: string;
  /** The node itself, or those that the workload is harmed on. */
  nodes?: readonly string[];
  /** It would lose its data, so only a pattern that spells its name out covers it. */
  losesData?: boolean;
}

export const EVERYTHING = "*";
export const PATTERN = /^[\w.*/-]+$/;

export function grantOf(consent: Consent, pattern = EVERYTHING): Grant {
  return (pattern === EVERYTHING ? consent : `${consent}:${pattern}`) as Grant;
}

/** What one kind of consent is narrowed to. Where it is not narrowed, `*` is among them. */
export function patternsOf(given: readonly Grant[], consent: Consent): string[] {
  return given.flatMap((grant) => {
    const [word, pattern = EVERYTHING] = grant.split(":");
    return word === consent ? pattern : [];
  });
}

function matcherOf(patterns: readonly string[]): (name: string) => boolean {
  const [exact, wild] = [new Set(patterns), patterns.filter(hasWildcard).map(wildcard)];
  return (name) => exact.has(name) || wild.some((expression) => expression.test(name));
}

/** A pattern with a slash covers a target by its name. The others have to cover each of its nodes. */
export function coveredBy(patterns: readonly string[]): (target: Target) => boolean {
  const isAll = patterns.includes(EVERYTHING);
  const { named = [], ofNodes = [] } = Object.groupBy(patterns, (each) => (each.includes("/") ? "named" : "ofNodes"));
  const [isNamed, isNode] = [matcherOf(named), matcherOf(ofNodes)];
  return ({ name, nodes = [], losesData }) =>
    losesData
      ? patterns.some((pattern) => pattern === name)
      : isAll || (name !== undefined && isNamed(name)) || (nodes.length > 0 && nodes.every(isNode));
}

export function allows(given: readonly Grant[], consent: Consent): (target: Target) => boolean {
  return coveredBy(patternsOf(given, consent));
}

/** The patterns that name one of the targets, or a node of one. */
export function patternsInUse(patterns: readonly string[], targets: readonly Target[]): string[] {
  const names = new Set(targets.flatMap(({ name }) => name ?? []));
  const nodes = new Set(targets.flatMap((target) => target.nodes ?? []));
  return patterns.filter((pattern) => {
    if (pattern === EVERYTHING) return targets.length > 0;
    const among = pattern.includes("/") ? names : nodes;
    return hasWildcard(pattern) ? among.values().some(matcherOf([pattern])) : among.has(pattern);
  });
}

/** The standing consent of `berth:allow`, and what `BERTH_ALLOW` adds for this run alone. */
export function consentForRun(allow: readonly Grant[]): Grant[] {
  const entries = (process.env["BERTH_ALLOW"] ?? "").split(/[\s,]+/).filter(Boolean);
  const forThisRun = entries.flatMap((entry) => {
    const [word = "", narrowed = EVERYTHING] = entry.split(/:(.*)/);
    const [consent, patterns] = [CONSENTS.find((known) => known === word.toLowerCase()), narrowed.split("+")];
    if (!consent) throw new UserError("config", `BERTH_ALLOW: "${word}" is not one of ${CONSENTS.join(", ")}.`);
    if (patterns.every((pattern) => PATTERN.test(pattern))) return patterns.map((each) => grantOf(consent, each));
    throw new UserError(
      "config",
      `BERTH_ALLOW: "${entry}" must name nodes or workloads, as in ${consent}:a+b-*+shop/cart.`,
    );
  });
  return [...new Set([...allow, ...forThisRun])];
}
