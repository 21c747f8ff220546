import { count, listNames } from "../../../base/text.ts";
import type { Level } from "../../../core/report/finding.ts";
import type { Group } from "../../../core/report/groups.ts";
import { changeText, groupTitle, type WordedFinding } from "../../../core/report/text.ts";
import { type Fold, foldReviews } from "./fold.ts";
import { code, codeBlock, folded, prose } from "./markdown.ts";
import { resourceText } from "./resources.ts";
import { type Changes, isEmpty, type StackReview } from "./review.ts";
import { headline, summaryTable, verdictText } from "./summary.ts";

/** A workflow finds its earlier comment by this. */
export const MARKER = "<!-- berth review -->";

/** GitHub takes 65,536 characters. Counting bytes is on the safe side, and this leaves a workflow room for a link. */
const MOST_BYTES = 64_000;
const MOST_LINES_UNFOLDED = 40;

/** How much of each list and text is shown. */
interface Detail {
  names: number;
  /** For each stack: lines of changes, and findings other than refusals. */
  lines: number;
  findings: number;
  characters: number;
  /** For each topic of each stack. The rest are counted, so that no kind of refusal goes unmentioned. */
  refusals: number;
}

const FULL: Detail = { names: 20, lines: Infinity, findings: Infinity, characters: 1000, refusals: Infinity };
const BARE: Detail = { names: 1, lines: 0, findings: 0, characters: 300, refusals: Infinity };

/** All else gives way before a refusal does. */
const DETAILS: Detail[] = [
  FULL,
  { ...FULL, names: 5, lines: 400, findings: 60 },
  { ...FULL, names: 3, lines: 100, findings: 20, characters: 500 },
  { ...BARE, lines: 20, findings: 5 },
  BARE,
  ...[200, 100, 50, 20, 5, 1].map((refusals) => ({ ...BARE, refusals })),
];

function clipped(text: string, { characters }: Detail): string {
  return text.length > characters ? `${text.slice(0, characters).toWellFormed()}…` : text;
}

function cut(lines: readonly string[], most: number): readonly string[] {
  return lines.length > most ? [...lines.slice(0, most), `… ${count(lines.length - most, "more line")}`] : lines;
}

function statement({ message, names = [] }: WordedFinding, detail: Detail): string {
  const shown = names.map((name, index) => (index < detail.names ? code(clipped(name, detail)) : ""));
  return prose(clipped(message, detail)) + (names.length > 0 ? `: ${listNames(shown, detail.names)}.` : "");
}

/** It is whole or left out, since a part would be pasted as if it were all. */
function pasteBlock(paste: string | undefined, { lines }: Detail): string[] {
  const pasted = paste?.split("\n") ?? [];
  return paste && pasted.length <= lines ? [codeBlock(pasted).replace(/^/gm, "    ")] : [];
}

/** Findings with one cure stand together, above it. */
function findingList(findings: readonly WordedFinding[], label: string, most: number, detail: Detail): string[] {
  const byCure = Map.groupBy(findings.slice(0, most), ({ cure, paste }) => JSON.stringify([cure, paste]));
  const items = [...byCure.values()].flatMap((alike) => [
    ...alike.map((finding) => `- ${label} ${statement(finding, detail)}`),
    ...(alike[0]?.cure ? [`  - **Fix:** ${prose(clipped(alike[0].cure, detail))}`] : []),
    ...pasteBlock(alike[0]?.paste, detail),
  ]);
  return findings.length > most ? [...items, `- ${label} ${findings.length - most} more like these.`] : items;
}

function findingsOf({ findings }: Fold, detail: Detail): string {
  const atLevel = (level: Level): WordedFinding[] => findings.filter((finding) => finding.level === level);
  const refusals = [...Map.groupBy(atLevel("refusal"), ({ topic }) => topic).values()];
  const allowed = atLevel("warning").filter(({ consent }) => consent);
  const warnings = atLevel("warning").filter(({ consent }) => !consent);
  return [
    ...refusals.flatMap((alike) => findingList(alike, "⛔ **Refused:**", detail.refusals, detail)),
    ...findingList(
      allowed.map((each) => ({ ...each, cure: undefined })),
      "⚠️ **Allowed:**",
      Math.max(detail.findings, 3),
      detail,
    ),
    ...findingList(warnings, "🟡 **Warning:**", detail.findings, detail),
    ...findingList(atLevel("note"), "**Note:**", detail.findings, detail),
  ].join("\n");
}

function linesOf(group: Group, detail: Detail): string[] {
  const short = (value?: string): string | undefined => value && clipped(value, detail);
  const changes = group.changes.map((change) => ({ ...change, from: short(change.from), to: short(change.to) }));
  return [groupTitle(group, detail.names), ...changes.map((change) => `  ${changeText(change)}`)];
}

function changesBlock(title: string, changes: Changes, detail: Detail): string {
  if (isEmpty(changes)) return "";
  const all = [...changes.groups.flatMap((group) => linesOf(group, detail)), ...changes.resources.map(resourceText)];
  const lines = cut(all, detail.lines);
  return folded(title, codeBlock(lines), lines.length <= MOST_LINES_UNFOLDED);
}

function section(review: Fold, detail: Detail): string[] {
  if (review.verdict === "unchanged" && review.findings.length === 0) return [];
  const [first = "", ...others] = review.stacks;
  const errors = review.errors.flatMap((error) => error.split("\n")).map((line) => clipped(line, detail));
  return [
    `### ${others.length > 0 ? count(review.stacks.length, "stack") : code(first)}: ${verdictText(review.verdict)}`,
    others.length > 0 ? `The same in each of ${review.stacks.map(code).join(", ")}.` : "",
    errors.length > 0 ? codeBlock(cut(errors, detail.refusals + 1)) : "",
    findingsOf(review, detail),
    changesBlock("What this change does", review.changes, detail),
    changesBlock("Drift since the last pulumi up, which applying also fixes", review.drift, detail),
  ];
}

function render(title: string, folds: readonly Fold[], detail: Detail): string {
  const note = detail === FULL ? "" : "Shortened to fit in a comment. `berth review --format json` has everything.";
  const sections = folds.flatMap((fold) => section(fold, detail));
  return [title, summaryTable(folds), ...sections, note, MARKER].filter(Boolean).join("\n\n");
}

/** The most detailed comment that GitHub takes. */
export function comment(reviews: readonly StackReview[]): string {
  const [title, folds] = [headline(reviews), foldReviews(reviews)];
  for (const detail of DETAILS) {
    const text = render(title, folds, detail);
    if (Buffer.byteLength(text) <= MOST_BYTES) return text;
  }
  return [title, "There is too much to show. Review fewer stacks at once.", MARKER].join("\n\n");
}
