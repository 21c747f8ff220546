import { cached } from "../../../base/cache.ts";
import { count } from "../../../base/text.ts";
import { ZONE_LABEL } from "../../../kube/well-known.ts";
import { agentPoolOf, rolesOf } from "../node-labels.ts";
import { freeDisks, lackedAddOns, podCount, sizeText } from "./cells.ts";
import { isGap, shortName } from "./coverage.ts";
import { html, type Markup } from "./html.ts";
import type { NodeStatus, Status } from "./status.ts";

/** With more nodes than this, each is a small square with no name on it. */
const MOST_NAMED = 60;

/** From the best to the worst. */
export const HEALTHS = ["good", "down", "warn", "bad"] as const;
type Health = (typeof HEALTHS)[number];

const LEGEND: Record<Health, string> = {
  good: "fine",
  warn: "needs a look",
  bad: "lacks a plugin or add-on that it needs",
  down: "not Ready",
};

function troublesOf(node: NodeStatus): string[] {
  const { storage, ready, isCordoned, misplaced, nodeservice } = node;
  if (!ready) return ["not Ready"];
  const drivers = storage.filter((each) => isGap(each) && !each.isKeptOff).map(({ driver }) => shortName(driver));
  const lacking = [...drivers, ...lackedAddOns(node)];
  return [
    lacking.length > 0 && `no ${lacking.join(", ")}`,
    storage.some(({ state }) => state === "unknown") && "plugins not checked",
    nodeservice?.validation?.status === "failed" && "validation failed",
    isCordoned && "cordoned",
    podCount(misplaced) > 0 && count(podCount(misplaced), "misplaced pod"),
  ].filter((trouble) => trouble !== false);
}

export function healthOf(node: NodeStatus): Health {
  if (node.isStranded || lackedAddOns(node).length > 0) return "bad";
  if (!node.ready) return "down";
  return troublesOf(node).length > 0 ? "warn" : "good";
}

function square(node: NodeStatus): Markup {
  const title = [node.name, troublesOf(node).join("; ")].filter(Boolean).join(": ");
  return html`<a class="square ${healthOf(node)}" href="#node-${node.name}" title="${title}"></a>`;
}

function tile(node: NodeStatus): Markup {
  const free = freeDisks(node);
  const disks =
    free.length > 0 ? `${count(free.length, "free disk")}${sizeText(", ", free)}` : node.nodeservice && "no free disk";
  const troubles = troublesOf(node);
  return html`<a class="tile ${healthOf(node)}" href="#node-${node.name}">
    <b>${node.name}</b>${(troubles.length > 0 ? troubles : [disks]).map((line) => html`<small>${line}</small>`)}
  </a>`;
}

function sorted<T>(groups: Map<string, T>): [string, T][] {
  return [...groups].sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }));
}

/** A stack's pools, and then the nodes that are in none, by what they are for. */
function groupsOf({
  pools,
  nodes,
  stack,
  odf: installed,
}: Status): { title: string; note?: string; members: NodeStatus[] }[] {
  const others = Map.groupBy(
    nodes.filter((node) => node.pools.length === 0),
    ({ labels }) => agentPoolOf(labels) ?? rolesOf(labels)[0] ?? "no role",
  );
  const members = new Map<string, NodeStatus[]>();
  for (const node of nodes) for (const pool of new Set(node.pools)) cached(members, pool, () => []).push(node);
  return [
    ...pools.map(({ name, odf }) => ({
      title: name,
      note: installed && `odf: ${odf}`,
      members: members.get(name) ?? [],
    })),
    ...sorted(others).map(([title, alike]) => ({ title, note: stack && "in no pool", members: alike })),
  ];
}

export function nodeMap(status: Status): Markup {
  const isDense = status.nodes.length > MOST_NAMED;
  const rackOf = ({ rack, labels }: NodeStatus): string => rack ?? labels[ZONE_LABEL] ?? "no rack";
  const groups = groupsOf(status).map(({ title, note, members }) => {
    const racks = sorted(Map.groupBy(members, rackOf)).map(
      ([rack, nodes]) =>
        html`<div class="rack">
          <h4>${rack}</h4>
          <div class="nodes">${nodes.map(isDense ? square : tile)}</div>
        </div>`,
    );
    return html`<div class="card pool ${members.length > MOST_NAMED && "wide"}">
      <h3>${title} <small>${[count(members.length, "node"), note].filter(Boolean).join(" · ")}</small></h3>
      <div class="racks">${racks}</div>
    </div>`;
  });
  const legend = Object.entries(LEGEND).map(
    ([health, text]) => html`<span><i class="square ${health}"></i>${text}</span>`,
  );
  return html`<section>
    <header>
      <h2>Pools and racks</h2>
      <p class="legend">${legend}</p>
    </header>
    <div class="map">${groups}</div>
  </section>`;
}
