import type { Finding } from "../../../core/report/report.ts";
import { ROOK_CONFIG } from "../../../features/addons/odf/objects.ts";
import { count } from "../../../base/text.ts";
import { code, tableRow } from "./markdown.ts";
import { type Changes, type StackReview, type Verdict, VERDICTS } from "./review.ts";

const ODF_KINDS = ["Subscription", "StorageCluster", "Driver"];

const WORDS: Record<Verdict, { mark: string; short: string; headline: string }> = {
  failed: { mark: "❌", short: "failed", headline: "The preview failed" },
  refused: { mark: "⛔", short: "refused", headline: "Refused" },
  disruptive: { mark: "⚠️", short: "disruptive", headline: "Disruptive, and allowed" },
  warnings: { mark: "🟡", short: "warnings", headline: "Can be applied, with warnings" },
  changes: { mark: "✅", short: "can be applied", headline: "Can be applied" },
  drift: { mark: "🔧", short: "drift only", headline: "Only drift to fix" },
  unchanged: { mark: "➖", short: "no changes", headline: "Nothing to change" },
};

function objectsIn({ groups, resources }: Changes, isCounted: (kind: string, name: string) => boolean): number {
  const all = [...groups, ...resources.map(({ kind, name }) => ({ kind, names: [name] }))];
  const names = all.flatMap(({ kind, names }) =>
    names.filter((name) => isCounted(kind, name)).map((name) => `${kind} ${name}`),
  );
  return new Set(names).size;
}

function namedBy(findings: readonly Finding[], topic: string): number {
  return new Set(findings.flatMap((finding) => (finding.topic === topic ? (finding.names ?? []) : []))).size;
}

type Figure = [heading: string, amountIn: (review: StackReview) => number];

const FIGURES: Figure[] = [
  ["Nodes changed", ({ changes }) => objectsIn(changes, (kind) => kind === "Node")],
  [
    "ODF objects",
    ({ changes }) => objectsIn(changes, (kind, name) => ODF_KINDS.includes(kind) || name === ROOK_CONFIG),
  ],
  ["ODF restarts", ({ findings }) => namedBy(findings, "restarts")],
  ["Pods evicted", ({ findings }) => namedBy(findings, "evictions")],
  ["Nodes rebooted", ({ findings }) => namedBy(findings, "reboots")],
  ["Drifted", ({ drift }) => objectsIn(drift, () => true)],
];

export function verdictText(verdict: Verdict): string {
  return `${WORDS[verdict].mark} ${WORDS[verdict].short}`;
}

export function worstOf(reviews: readonly StackReview[]): Verdict {
  return VERDICTS.find((verdict) => reviews.some((review) => review.verdict === verdict)) ?? "unchanged";
}

export function headline(reviews: readonly StackReview[]): string {
  const worst = worstOf(reviews);
  const stacks = reviews.filter(({ verdict }) => verdict === worst).map(({ stack }) => code(stack));
  return `## ${WORDS[worst].mark} ${WORDS[worst].headline}: ${stacks.length > 5 ? count(stacks.length, "stack") : stacks.join(", ")}`;
}

export function summaryTable(reviews: readonly StackReview[]): string {
  const rows = reviews.map((review) => [
    code(review.stack),
    verdictText(review.verdict),
    ...FIGURES.map(([, amountIn]) => (review.verdict === "failed" ? "?" : amountIn(review))),
  ]);
  const headings = ["Stack", "Verdict", ...FIGURES.map(([heading]) => heading)];
  return [headings, [":--", ":--", ...FIGURES.map(() => "--:")], ...rows].map(tableRow).join("\n");
}
