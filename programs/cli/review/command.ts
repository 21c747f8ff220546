import { onEachStack } from "../stack/each.ts";
import { print, printJson } from "../terminal.ts";
import { comment } from "./comment.ts";
import { failedReview, reviewStack } from "./review.ts";
import { worstOf } from "./summary.ts";

export interface ReviewOptions {
  stack?: string[];
  format: "markdown" | "json";
}

export async function review({ stack, format }: ReviewOptions): Promise<number> {
  const stacks = await onEachStack(stack, { doing: "Previewing", run: reviewStack, failed: failedReview });
  const verdict = worstOf(stacks);
  if (format === "json") printJson({ verdict, stacks: stacks.map(({ figures, ...shown }) => shown) });
  else print(comment(stacks));
  return verdict === "failed" || verdict === "refused" ? 1 : 0;
}
