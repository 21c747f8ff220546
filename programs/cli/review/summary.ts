import { count, listNames } from "../../../base/text.ts";
import { HEADINGS } from "./figures.ts";
import type { Fold } from "./fold.ts";
import { code, tableRow } from "./markdown.ts";
import { type StackReview, type Verdict, VERDICTS } from "./review.ts";

const STACKS_IN_A_ROW = 3;

const WORDS: Record<Verdict, { mark: string; short: string; headline: string }> = {
  failed: { mark: "❌", short: "failed", headline: "The preview failed" },
  refused: { mark: "⛔", short: "refused", headline: "Refused" },
  disruptive: { mark: "⚠️", short: "disruptive", headline: "Disruptive, and allowed" },
  unknown: { mark: "❔", short: "not known yet", headline: "Cannot be planned until pulumi up runs" },
  warnings: { mark: "🟡", short: "warnings", headline: "Can be applied, with warnings" },
  changes: { mark: "✅", short: "can be applied", headline: "Can be applied" },
  drift: { mark: "🔧", short: "drift only", headline: "Only drift to fix" },
  unchanged: { mark: "➖", short: "no changes", headline: "Nothing to change" },
};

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

export function summaryTable(folds: readonly Fold[]): string {
  const rows = folds.map(({ stacks, verdict, figures }) => [
    listNames(stacks.map(code), STACKS_IN_A_ROW),
    verdictText(verdict),
    ...HEADINGS.map((heading) => figures?.[heading] ?? "?"),
  ]);
  const alignments = [":--", ":--", ...HEADINGS.map(() => "--:")];
  return [["Stack", "Verdict", ...HEADINGS], alignments, ...rows].map(tableRow).join("\n");
}
