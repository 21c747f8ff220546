import * as z from "zod";
import { isMap } from "../../../base/json.ts";
import type { Toleration } from "../../../kube/objects.ts";
import { asBoolean, duration, either, listOf, section } from "../../../core/settings/values.ts";
import { toleration, type TolerationSetting } from "../../../core/settings/syntax.ts";

export interface OdfSettings {
  /** Added to all of ODF. Adding or removing one restarts its operators and every Ceph daemon in turn. */
  tolerations?: TolerationSetting | TolerationSetting[];
  /** Added to the CSI node plugins only, which is all that pods need to use ODF volumes. */
  nodePluginTolerations?: TolerationSetting | TolerationSetting[];
  /** How long to wait for ODF without progress. The default is `15m`. */
  timeout?: string;
}

export interface OdfConfig {
  /** `optional`: used where it is found. `off`: only read, to see what a change does to it. */
  use: "required" | "optional" | "off";
  tolerations: Toleration[];
  nodePluginTolerations: Toleration[];
  /** In milliseconds. */
  timeout: number;
}

const NOTHING_GIVEN = { tolerations: [], nodePluginTolerations: [], timeout: 15 * 60_000 };

const settings = section({
  tolerations: listOf(toleration).default([]).describe("Tolerations for all of ODF."),
  nodePluginTolerations: listOf(toleration).default([]).describe("Tolerations for the CSI node plugins only."),
  timeout: duration.default(NOTHING_GIVEN.timeout).describe("How long to wait without progress. The default is 15m."),
}).transform((given): OdfConfig => ({ use: "required", ...given }));

const onOrOff = z
  .preprocess(asBoolean, z.boolean("must be false, or a map with tolerations, nodePluginTolerations or timeout"))
  .transform((isOn): OdfConfig => ({ use: isOn ? "required" : "off", ...NOTHING_GIVEN }));

export const odfSchema: z.ZodType<OdfConfig> = either(isMap, settings, onOrOff).default({
  use: "optional",
  ...NOTHING_GIVEN,
});
