import { nameOf, type Node, type Requirement } from "../../../kube/objects.ts";
import { matchesAll, requirementText } from "../../../kube/selectors.ts";
import { ROLE_PREFIX } from "../../../kube/well-known.ts";
import type { Group } from "./groups.ts";

/** A selector needs a term. Nodes with no trait have no role, so they meet this one. */
const NO_ROLE: Requirement = { key: `${ROLE_PREFIX}control-plane`, operator: "DoesNotExist" };

export interface Selection {
  selector: string;
  /** The nodes that it matches and that go by name in other pools. */
  except: string[];
  /** The keys that it reads. */
  keys: string[];
}

const meeting = (terms: readonly Requirement[]) => (node: Node) => matchesAll(node.metadata.labels, terms);

/** The term that shuts out the nodes with a trait, and none of `members`, if there is one. */
function termAgainst({ traits }: Group, members: readonly Node[]): Requirement[] {
  const foreign = traits.find((trait) => !members.some(meeting([trait])));
  if (!foreign) return [];
  const sharesKey = members.some(meeting([{ key: foreign.key, operator: "Exists" }]));
  return [sharesKey ? { ...foreign, operator: "NotIn" } : { key: foreign.key, operator: "DoesNotExist" }];
}

/**
 * Chooses a group's nodes and no others: by its traits, and against those of each other group that they would take in.
 * So the selector reads only labels that a replacement node has too, and no node is in two pools.
 */
function selectionOf(group: Group, others: readonly Group[], named: readonly Node[]): Selection {
  const outsiders = others.flatMap(({ nodes }) => nodes);
  let terms = [...group.traits];
  for (const other of others) if (other.nodes.some(meeting(terms))) terms.push(...termAgainst(other, group.nodes));
  // The first trait says what the nodes are, even where it shuts nothing out.
  for (const trait of group.traits.slice(1).reverse()) {
    const fewer = terms.filter((term) => term !== trait);
    if (!outsiders.some(meeting(fewer))) terms = fewer;
  }
  if (terms.length === 0) terms = [NO_ROLE];

  return {
    selector: terms.map(requirementText).join(","),
    except: named.filter(meeting(terms)).map(nameOf),
    keys: terms.map(({ key }) => key),
  };
}

/** Gives the function that finds a group's selector. Nodes that no trait tells apart are looked at only once. */
export function selectorsFor(all: readonly Group[]): (group: Group) => Selection {
  const keys = new Set(all.flatMap(({ traits }) => traits.map(({ key }) => key)));
  const shapeOf = ({ metadata: { labels = {} } }: Node): string =>
    JSON.stringify(Object.entries(labels).filter(([key]) => keys.has(key)));
  const sampled = (group: Group): Group => ({
    ...group,
    nodes: [...new Map(group.nodes.map((node) => [shapeOf(node), node])).values()],
  });
  const samples = new Map(all.flatMap((group) => (group.byName ? [] : [[group, sampled(group)] as const])));
  const named = all.flatMap(({ byName, nodes }) => (byName ? nodes : []));
  return (group) => {
    const others = [...samples].flatMap(([other, sample]) => (other === group ? [] : sample));
    return selectionOf(samples.get(group) ?? group, others, named);
  };
}
