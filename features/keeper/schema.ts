import type * as z from "zod";
import { isMap } from "../../base/json.ts";
import { either, flag, onOrOff, section } from "../../core/settings/values.ts";

/** What `berth:keeper` takes besides `true` and `false`. */
export interface KeeperSettings {
  /** Keeps pods from being scheduled on a new node until it has its pool's taints. Default: true. */
  hold?: boolean;
}

export type KeeperConfig = Required<KeeperSettings>;

const settings = section({
  hold: flag
    .optional()
    .describe("Keeps pods from being scheduled on a new node until it has its pool's taints. Default: true."),
});

/** Undefined means off. */
export const keeperSchema: z.ZodType<KeeperConfig | undefined> = either(isMap, settings, onOrOff)
  .optional()
  .transform((given) => (given ? { hold: given === true || (given.hold ?? true) } : undefined));
