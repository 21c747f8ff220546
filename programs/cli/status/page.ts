import { isRefusal } from "../../../core/report/finding.ts";
import type { WordedFinding } from "../../../core/report/text.ts";
import { count } from "../../../base/text.ts";
import { freeDisks, sizeText } from "./cells.ts";
import { shortName } from "./coverage.ts";
import { chips, folded, html, type Markup } from "./html.ts";
import { HEALTHS, nodeMap } from "./map.ts";
import { coverageTone, nodeTable } from "./node-table.ts";
import type { NodeStatus, Status } from "./status.ts";
import { STYLE } from "./style.ts";
import { verdictOf } from "./verdict.ts";

/** The page runs no script and loads nothing, whatever a label says. */
const POLICY = "default-src 'none'; style-src 'unsafe-inline'";
const MOST_UNFOLDED = 8;
const MOST_NAMES_UNFOLDED = 3;

function meter(title: string, figure: string, caption: string, shares: [tone: string, amount: number][]): Markup {
  const parts = shares.map(([tone, amount]) => amount > 0 && html`<i class="${tone}" style="flex:${amount}"></i>`);
  return html`<div class="card meter">
    <h3>${title}</h3>
    <p><b>${figure}</b> ${caption}</p>
    <div class="bar">${parts}</div>
  </div>`;
}

function meters({ drivers, nodes }: Status): Markup {
  const amount = (matches: (node: NodeStatus) => boolean): number => nodes.filter(matches).length;
  const coverage = drivers.map((driver, index) => {
    const inTone = (tone: string): number => amount((node) => coverageTone(node.storage[index]) === tone);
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

function nameList(names: readonly string[]): Markup {
  const [first, rest] = [names.slice(0, MOST_NAMES_UNFOLDED), names.slice(MOST_NAMES_UNFOLDED)];
  return html`<div class="names">${chips(first)}${rest.length > 0 && folded(`and ${rest.length} more`, rest)}</div>`;
}

function findingItem(finding: WordedFinding): Markup {
  const { message, names = [], cure } = finding;
  return html`<li class="${isRefusal(finding) ? "bad" : "warn"}">
    ${message}${names.length > 0 && html`:${nameList(names)}`}${cure && html`<small>${cure}</small>`}
  </li>`;
}

/** A long list is folded, so that it does not push the nodes off the screen. */
function findingList(findings: readonly WordedFinding[]): Markup {
  const listOf = (some: readonly WordedFinding[]): Markup =>
    html`<ul class="findings">
      ${some.map(findingItem)}
    </ul>`;
  const rest = findings.slice(MOST_UNFOLDED);
  return html`<section class="card">
    ${listOf(findings.slice(0, MOST_UNFOLDED))}
    ${
      rest.length > 0 &&
      html`<details>
        <summary>${count(rest.length, "more finding")}</summary>
        ${listOf(rest)}
      </details>`
    }
  </section>`;
}

export function statusPage(status: Status): string {
  const { context, stack, odf, time, nodes, findings } = status;
  const { tone, text } = verdictOf(status);
  const facts = [
    stack && `stack ${stack}`,
    count(nodes.length, "node"),
    odf && `ODF ${odf.release ?? "of an unknown release"} in ${odf.namespace}`,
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
        ${findings.length > 0 && findingList(findings)} ${meters(status)} ${nodeMap(status)} ${nodeTable(status)}
      </body>
    </html>`.source;
}
