import { isDeepStrictEqual } from "node:util";
import { UserError } from "../../../base/errors.ts";
import { redactor } from "../../../core/report/redact.ts";
import type { ReviewedComponent } from "../../../core/reviewed/file.ts";
import { reviewedOf } from "../../../planner/reviewed.ts";
import type { StackReview, Verdict } from "../review/review.ts";
import { reviewText } from "../review/text.ts";
import type { Stack } from "../stack/stack.ts";
import { decrypt, encrypt, type Encrypted } from "./encryption.ts";
import { type PlannedResource, plannedResources } from "./resources.ts";

/** All that one stack's `up` may do. It holds secrets as they are. */
export interface StackPlan {
  components: ReviewedComponent[];
  resources: PlannedResource[];
}

/** One stack in a plan's file. */
export interface SavedStack {
  stack: string;
  verdict: Verdict;
  /** The review as lines of text, with its secrets hidden. */
  shown: string[];
  /** One of these two, unless the verdict leaves nothing to apply. */
  plan?: StackPlan;
  encrypted?: Encrypted;
}

const WHY_NO_PLAN: Partial<Record<Verdict, string>> = {
  failed: "its review failed",
  refused: "its review was refused",
  unknown: "a component cannot be planned in advance. Use pulumi up, or berth apply --yes without --plan",
};

export function withoutPlan(review: StackReview): SavedStack {
  return { stack: review.stack, verdict: review.verdict, shown: reviewText(review).split("\n") };
}

/** With its secrets in the open, and so not for a file. */
export async function withPlan(stack: Stack, review: StackReview): Promise<SavedStack> {
  if (WHY_NO_PLAN[review.verdict]) return withoutPlan(review);
  const preview = await stack.preview();
  const components = preview.reports.map(({ component, cluster, owner = "", settings, secrets, ...report }) => ({
    ...{ component, clusterUid: cluster?.uid ?? "", owner, settings, secrets },
    ...reviewedOf(report),
  }));
  return { ...withoutPlan(review), plan: { components, resources: plannedResources(preview, stack) } };
}

function hasSecrets(stack: Stack, plan: StackPlan): boolean {
  const isMarked = plan.components.some(
    ({ changes, secrets: { certain, possible = [] } }) =>
      certain.length + possible.length > 0 || changes.some(({ isSecret }) => isSecret),
  );
  // A digest of a resource's input could give away a secret of the config that the program has not marked.
  const hasDigests = plan.resources.some(({ inputs }) => Object.keys(inputs).length > 0);
  return isMarked || hasDigests || !isDeepStrictEqual(redactor(stack.secrets)(plan), plan);
}

/** Makes it fit for a file. */
export async function withSecretsEncrypted(stack: Stack, saved: SavedStack): Promise<SavedStack> {
  const { plan, ...open } = saved;
  if (!plan || !hasSecrets(stack, plan)) return saved;
  return { ...open, encrypted: await encrypt(stack.name, JSON.stringify(plan)) };
}

/** The plan to apply to a stack. It fails where the review has left none. */
export async function openPlan(name: string, { verdict, plan, encrypted }: SavedStack): Promise<StackPlan> {
  if (plan) return plan;
  if (!encrypted) throw new UserError("refused", `There is no plan to apply: ${WHY_NO_PLAN[verdict] ?? verdict}.`);
  const text = await decrypt(name, encrypted).catch((error: unknown) => {
    const hint =
      "Its plan cannot be decrypted. Either it belongs to another stack, or the stack's secrets provider has changed.";
    throw error instanceof UserError ? new UserError("refused", `${hint}\n${error.message}`) : error;
  });
  return JSON.parse(text) as StackPlan;
}
