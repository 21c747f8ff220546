import * as z from "zod";
import { isMap } from "../../base/json.ts";
import { describe, section } from "../../core/settings/values.ts";
import { type Field, FIELDS, type Thresholds } from "./contract/signals.ts";
import { mistakeIn } from "./spelling.ts";

/** Hard eviction thresholds: with less than this left, the kubelet evicts pods at once, ignoring disruption budgets. */
export interface EvictionSettings {
  /** A size (`500Mi`; at least `100Mi`) or a percentage (`5%`; at least `2%`). It comes out of allocatable memory. */
  memoryAvailable?: string;
  /** A percentage (`15%`) or a size (`50Gi`) of the kubelet's filesystem. Either must be at least 10% of it. */
  nodeFsAvailable?: string;
  /** A percentage (at least `5%`) or a count (`100000`) of that filesystem's inodes. */
  nodeFsInodesFree?: string | number;
}

function threshold(field: Field, description: string): z.ZodOptional<z.ZodType<string>> {
  return z
    .union([z.string(), z.number()], { error: ({ input }) => `must be one value, not ${describe(input)}` })
    .transform((value) => String(value).trim())
    .superRefine((value, context) => {
      const message = mistakeIn(field, value);
      if (message) context.addIssue({ code: "custom", message });
    })
    .optional()
    .describe(description);
}

/** A section drops keys that are left empty. Here that would take a threshold off, so they are kept, to be refused. */
function keepEmpty(value: unknown): unknown {
  if (!isMap(value)) return value;
  const empty = FIELDS.filter((field) => value[field] === "" || value[field] === null);
  return { ...value, ...Object.fromEntries(empty.map((field) => [field, " "])) };
}

export const evictionSchema: z.ZodType<Thresholds> = z.preprocess(
  keepEmpty,
  section({
    memoryAvailable: threshold(
      "memoryAvailable",
      "Evict pods when less memory than this is available: a size (at least 100Mi) or a percentage (at least 2%).",
    ),
    nodeFsAvailable: threshold(
      "nodeFsAvailable",
      "Evict pods when the kubelet's filesystem has less space than this: a size or a percentage, at least 10% of it.",
    ),
    nodeFsInodesFree: threshold(
      "nodeFsInodesFree",
      "Evict pods when the kubelet's filesystem has fewer free inodes than this: a count or a percentage (at least 5%).",
    ),
  }),
);
