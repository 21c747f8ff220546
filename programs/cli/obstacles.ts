import { detailsOf, elsewhereText, whyText } from "../../core/guards/causes.ts";
import type { Obstacle } from "../../core/scheduling/index.ts";

export function obstacleText(obstacle: Obstacle, who: "it" | "they" = "they"): string {
  return whyText({ rule: obstacle.rule, details: detailsOf(obstacle) }, who);
}

/** Why no node admits some pods: the nearest miss in full, and the rest by rule, so that like pods read alike. */
export function obstaclesText([nearest, ...rest]: readonly Obstacle[]): string {
  if (!nearest) return "the cluster has no node";
  const rules = [...new Set(rest.map(({ rule }) => rule))];
  return `on the closest matching node ${obstacleText(nearest)}${rules.length > 0 ? `, and ${elsewhereText(rules)}` : ""}`;
}
