import type { Labels, Node } from "../../../kube/objects.ts";
import { matchesAll, parseSelector } from "../../../kube/selectors.ts";
import { OS_LABEL } from "../../../kube/well-known.ts";
import { AGENT_POOL_LABELS, isRoleLabel } from "../node-labels.ts";

const MOST_TERMS = 4;
/** Every kubelet sets it. */
const ANY_NODE = OS_LABEL;

/** They tell nodes apart by accident, or change by themselves. A selector on them would not hold for the next node. */
const ACCIDENTAL =
  /^((beta\.)?kubernetes\.io\/(hostname|arch|os)$|topology\.|failure-domain\.|feature\.node\.|hpe\.com\/|nvidia\.com\/(?!gpu\.present$))|instance-type|version|timestamp/;

const labelsOf = ({ metadata }: Node): Labels => metadata.labels ?? {};
const saysPurpose = (key: string): boolean => AGENT_POOL_LABELS.includes(key) || isRoleLabel(key);

export function sharedLabels(nodes: readonly Node[]): [key: string, value: string][] {
  const [first = {}, ...rest] = nodes.map(labelsOf);
  return Object.entries(first).filter(([key, value]) => rest.every((labels) => labels[key] === value));
}

/** Whether a new node with no label of its own would match. */
export function takesPlainNodes(terms: readonly string[]): boolean {
  return terms.every((term) => term.startsWith("!") || term === ANY_NODE);
}

export function matching(terms: readonly string[], nodes: readonly Node[]): Node[] {
  const requirements = terms.flatMap(parseSelector);
  return nodes.filter((node) => matchesAll(labelsOf(node), requirements));
}

/**
 * Few terms that all members meet and that shut out as many other nodes as labels can. Roles go before other labels,
 * and what members have before what they lack. `isTainted`: it must not take in each plain node that joins later.
 */
export function selectorFor(members: readonly Node[], all: readonly Node[], isTainted: boolean): string[] {
  const shared = sharedLabels(members).filter(([key]) => !ACCIDENTAL.test(key));
  const present = new Set(members.flatMap((node) => Object.keys(labelsOf(node))));
  const absent = [...new Set(all.flatMap((node) => Object.keys(labelsOf(node))))].filter(
    (key) => !present.has(key) && !ACCIDENTAL.test(key),
  );
  const having = (keep: (key: string) => boolean): string[] =>
    shared.filter(([key]) => keep(key)).map(([key, value]) => (value === "" ? key : `${key}=${value}`));
  const lacking = (keep: (key: string) => boolean): string[] => absent.filter(keep).map((key) => `!${key}`);
  const isOther = (key: string): boolean => !saysPurpose(key);

  const [roles, noRoles, others] = [having(saysPurpose), lacking(saysPurpose), having(isOther)];
  const preferred = isTainted && roles.length === 0 ? [others, noRoles] : [roles, noRoles, others];

  const terms: string[] = [];
  let left = [...all];
  for (const candidates of [...preferred, lacking(isOther)]) {
    while (terms.length < MOST_TERMS) {
      const outcomes = candidates.map((term) => ({ term, nodes: matching([term], left) }));
      const [best] = outcomes.sort((a, b) => a.nodes.length - b.nodes.length);
      // The first term says what the nodes are, even where it shuts nothing out.
      if (!best || (best.nodes.length === left.length && terms.length > 0)) break;
      if (best.nodes.length === left.length && best.term.startsWith("!")) break;
      terms.push(best.term);
      left = best.nodes;
    }
  }
  // A later term may have made an earlier one needless. The first stays, unless it is only the role that most nodes have.
  const needed = terms.reduce((kept, term, index) => {
    const rest = kept.filter((other) => other !== term);
    const mayGo =
      rest.length > 0 && (index > 0 || (term.endsWith("/worker") && rest.some((other) => !other.startsWith("!"))));
    return mayGo && matching(rest, all).length === left.length ? rest : kept;
  }, terms);
  return needed.length > 0 ? needed : [ANY_NODE];
}
