import { isRefusal } from "../../../core/report/finding.ts";
import type { WordedFinding } from "../../../core/report/text.ts";
import { count, listNames } from "../../../base/text.ts";
import { chosenLabels, freeDisks, LABELS_NOTE, sizeText, thresholdsText } from "./cells.ts";
import { type Coverage, isGap, shortName } from "./coverage.ts";
import { html, type Markup } from "./html.ts";
import { healthOf, HEALTHS, nodeMap } from "./map.ts";
import type { Disk } from "./node-report.ts";
import { type NodeStatus, type Status, verdictOf } from "./status.ts";
import { STYLE } from "./style.ts";

/** The page runs no script and loads nothing, whatever a label says. */
const POLICY = "default-src 'none'; style-src 'unsafe-inline'";

function meter(title: string, figure: string, caption: string, shares: [tone: string, amount: number][]): Markup {
  const parts = shares.map(([tone, amount]) => amount > 0 && html`<i class="${tone}" style="flex:${amount}"></i>`);
  return html`<div class="card meter">
    <h3>${title}</h3>
    <p><b>${figure}</b> ${caption}</p>
    <div class="bar">${parts}</div>
  </div>`;
}

function coverageTone(coverage: Coverage | undefined, { isStranded }: NodeStatus): string {
  if (coverage && isGap(coverage)) return isStranded ? "bad" : "warn";
  return coverage?.state === "ready" ? "good" : "down";
}

function meters({ drivers, nodes }: Status): Markup {
  const amount = (matches: (node: NodeStatus) => boolean): number => nodes.filter(matches).length;
  const coverage = drivers.map((driver, index) => {
    const inTone = (tone: string): number => amount((node) => coverageTone(node.storage[index], node) === tone);
    const shares = HEALTHS.map((tone): [string, number] => [tone, inTone(tone)]);
    return meter(`${shortName(driver)} volumes`, `${inTone("good")} of ${nodes.length}`, "nodes can mount", shares);
  });

  const reporting = amount(({ nodeservice }) => nodeservice?.validation !== undefined);
  const passed = amount(({ nodeservice }) => nodeservice?.validation?.status === "passed");
  const [all, free] = [nodes.flatMap(({ nodeservice }) => nodeservice?.disks ?? []), nodes.flatMap(freeDisks)];
  const nodeservice = [
    all.length > 0 &&
      meter("Disks", `${free.length} of ${all.length}`, `disks are free${sizeText(", with ", free)}`, [
        ["free", free.length],
        ["down", all.length - free.length],
      ]),
    reporting > 0 &&
      meter("Validation", `${passed} of ${reporting}`, "nodes passed", [
        ["good", passed],
        ["warn", reporting - passed],
      ]),
  ];
  return html`<section class="meters">${coverage}${nodeservice}</section>`;
}

function findingItem(finding: WordedFinding): Markup {
  const { message, names = [], cure } = finding;
  return html`<li class="${isRefusal(finding) ? "bad" : "warn"}">
    ${message}${names.length > 0 && html`: <b>${listNames(names)}</b>`}${cure && html`<small>${cure}</small>`}
  </li>`;
}

const chips = (texts: readonly string[]): Markup[] => texts.map((text) => html`<code>${text}</code>`);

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

type Column = [heading: string, cellOf: (node: NodeStatus) => Markup | Markup[] | string | undefined];

function columnsOf({ stack, drivers, nodes }: Status): Column[] {
  const when = (isShown: boolean, ...columns: Column[]): Column[] => (isShown ? columns : []);
  const coverageCell = (node: NodeStatus, coverage?: Coverage): Markup =>
    html`<span class="state ${coverageTone(coverage, node)}" title="${coverage?.reason}">${coverage?.state}</span>`;
  return [
    ...when(stack !== undefined, ["Pools", ({ pools }) => pools.join(", ")]),
    ...drivers.map((driver, index): Column => [shortName(driver), (node) => coverageCell(node, node.storage[index])]),
    ["Taints", ({ taints }) => chips(taints)],
    ["Labels", (node) => chips(chosenLabels(node))],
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

function nodeTable(status: Status): Markup {
  const columns = columnsOf(status);
  const worstFirst = status.nodes.toSorted((a, b) => HEALTHS.indexOf(healthOf(b)) - HEALTHS.indexOf(healthOf(a)));
  const rows = worstFirst.map((node) => {
    const cells = columns.map(([, cellOf]) => html`<td>${cellOf(node)}</td>`);
    return html`<tr id="node-${node.name}" class="${healthOf(node)}">
      <th>${node.name}</th>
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
    <p class="note">${LABELS_NOTE} Free disks are blue. Point at a disk or a state for its reason.</p>
  </section>`;
}

export function statusPage(status: Status): string {
  const { context, stack, odf, time, nodes, findings } = status;
  const { tone, text } = verdictOf(status);
  const facts = [
    stack && `stack ${stack}`,
    count(nodes.length, "node"),
    odf ? `ODF ${odf.release ?? "of an unknown release"} in ${odf.namespace}` : "no ODF",
    time.replace("T", " ").replace(/:\d\dZ/, " UTC"),
  ];
  return html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta http-equiv="Content-Security-Policy" content="${POLICY}" />
        <title>berth status: ${context}</title>
        ${STYLE}
      </head>
      <body>
        <header>
          <h1><small>berth status</small>${context}</h1>
          <p>${facts.filter(Boolean).join(" · ")}</p>
        </header>
        <p class="verdict ${{ red: "bad", yellow: "warn", green: "good" }[tone]}">${text}</p>
        ${
          findings.length > 0 &&
          html`<ul class="card findings">
            ${findings.map(findingItem)}
          </ul>`
        }
        ${meters(status)} ${nodeMap(status)} ${nodeTable(status)}
      </body>
    </html>`.source;
}
