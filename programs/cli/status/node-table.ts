import { count } from "../../../base/text.ts";
import { chosenLabels, coverageText, LABELS_NOTE, nodeState, podCount, sizeText, thresholdsText } from "./cells.ts";
import { isGap, type Serving, shortName } from "./coverage.ts";
import { chips, folded, html, type Markup } from "./html.ts";
import { healthOf, HEALTHS } from "./map.ts";
import type { Disk } from "./node-report.ts";
import type { NodeStatus, Status } from "./status.ts";

export function coverageTone(coverage: Serving | undefined, ifUnneeded = "warn"): string {
  if (coverage && isGap(coverage) && !coverage.isKeptOff) return coverage.isNeeded ? "bad" : ifUnneeded;
  return coverage?.state === "ready" ? "good" : "down";
}

function diskChip(disk: Disk): Markup {
  const { path, id, reason } = disk;
  const text = `${path.replace("/dev/", "")}${sizeText(" ", [disk])}`;
  const title = [[disk.class, id].filter(Boolean).join(" "), reason ?? "free"].filter(Boolean).join(": ");
  return html`<code class="${reason ? "used" : "free"}" title="${title}">${text}</code>`;
}

function validationCell({ nodeservice }: NodeStatus): Markup | string | undefined {
  const { status, reasons = [] } = nodeservice?.validation ?? {};
  return status === "failed" ? html`<span class="state warn" title="${reasons.join("; ")}">failed</span>` : status;
}

function coverageCell(coverage: Serving | undefined, ifUnneeded?: string): Markup | undefined {
  const tone = coverageTone(coverage, ifUnneeded);
  return coverage && html`<span class="state ${tone}" title="${coverage.reason}">${coverageText(coverage)}</span>`;
}

function misplacedCell({ misplaced = [] }: NodeStatus): Markup | undefined {
  const workloads = misplaced.map(({ namespace, name, pods }) => `${namespace}/${name}${pods > 1 ? ` ×${pods}` : ""}`);
  return misplaced.length > 0 ? folded(count(podCount(misplaced), "pod"), workloads) : undefined;
}

type Column = [heading: string, cellOf: (node: NodeStatus) => Markup | Markup[] | string | undefined];

function columnsOf({ stack, drivers, addOns, nodes }: Status): Column[] {
  const when = (isShown: boolean, ...columns: Column[]): Column[] => (isShown ? columns : []);
  return [
    ...when(stack !== undefined, ["Pools", ({ pools }) => pools.join(", ")]),
    ...drivers.map((driver, index): Column => [shortName(driver), (node) => coverageCell(node.storage[index])]),
    ...addOns.map((name, index): Column => [name, (node) => coverageCell(node.addOns[index], "down")]),
    ...when(
      nodes.some(({ misplaced }) => misplaced?.length),
      ["Misplaced", misplacedCell],
    ),
    ["Taints and labels", (node) => html`<b>${chips(node.taints)}</b>${chips(chosenLabels(node))}`],
    ...when(
      nodes.some(({ nodeservice }) => nodeservice),
      ["Disks", ({ nodeservice }) => (nodeservice?.isStale ? "stale" : nodeservice?.disks.map(diskChip))],
      ["Validation", validationCell],
    ),
    ...when(
      nodes.some(({ kubelet }) => kubelet),
      ["Evicts at", (node) => chips(thresholdsText(node).split(", "))],
    ),
  ];
}

export function nodeTable(status: Status): Markup {
  const columns = columnsOf(status);
  const byHealth = Map.groupBy(status.nodes, healthOf);
  const worstFirst = HEALTHS.toReversed().flatMap((health) => byHealth.get(health) ?? []);
  const rows = worstFirst.map((node) => {
    const state = nodeState(node);
    const cells = columns.map(([, cellOf]) => html`<td>${cellOf(node)}</td>`);
    return html`<tr id="node-${node.name}" class="${healthOf(node)}">
      <th>${node.name}${state && html`<small class="state warn">${state}</small>`}</th>
      ${cells}
    </tr>`;
  });
  return html`<section id="nodes">
    <header>
      <h2>Nodes</h2>
      <label><input type="checkbox" /> only those that need a look</label>
    </header>
    <div class="card scroll">
      <table>
        <thead>
          <tr>
            <th>Node</th>
            ${columns.map(([heading]) => html`<th>${heading}</th>`)}
          </tr>
        </thead>
        <tbody>
          ${rows}
        </tbody>
      </table>
    </div>
    <p class="note">${LABELS_NOTE} Taints are bold, and free disks blue. Point at a disk or a state for its reason.</p>
  </section>`;
}
