import type { AddOn } from "./add-on.ts";
import type { CustomAddOnSettings } from "./custom-add-on.ts";
import { customAddOnsSchema, type KeepConfig, KEPT, KEPT_FINDINGS, type KeptCode } from "./kept/index.ts";
import { ODF, ODF_FINDINGS, type OdfCode, type OdfConfig, odfSchema, type OdfSettings } from "./odf/index.ts";
import { SERVICE_FINDINGS, type ServiceCode, SERVICES } from "./services/index.ts";

export { ADD_ON_ROLES, type AddOnPlan, type AddOnQuery, type AddOnRequest, type AddOnWork } from "./add-on.ts";
export { chartValueOf } from "./charts.ts";
export { customsWith, findNameMistakes, keepWordFor, keptOffBy } from "./kept/index.ts";
export type { CustomAddOn } from "./custom-add-on.ts";
export { findServiceMistakes, runsWordFor } from "./services/index.ts";
export { hasOperator, isIngressCanary } from "./workloads.ts";

/** The keys that add-ons have under `berth:`: as people write them, their schemas, and as parsed. */
export interface AddOnSettings {
  /** By default berth finds ODF if it is installed. With `false` it does not change ODF. With settings, ODF must be there. */
  odf?: boolean | OdfSettings;
  /** Add-ons that berth does not know, by the name that a pool's `keep` has for each. */
  addons?: Record<string, CustomAddOnSettings>;
}

export const ADD_ON_SCHEMAS = {
  odf: odfSchema.describe(
    "Settings for OpenShift Data Foundation, which must then be installed. With false, berth does not change ODF.",
  ),
  addons: customAddOnsSchema.default([]).describe("Add-ons that berth does not know, for use in a pool's keep."),
};

export interface AddOnConfig extends KeepConfig {
  odf: OdfConfig;
}

export type AddOnCode = OdfCode | KeptCode | ServiceCode;
export const ADD_ON_FINDINGS = { ...ODF_FINDINGS, ...KEPT_FINDINGS, ...SERVICE_FINDINGS };

/** The warnings among them that tell of harm, although their topics do not. */
export const ADD_ON_HARMS: readonly AddOnCode[] = [
  "cephIsUnhealthy",
  "disksOpened",
  "serviceGoesDown",
  "serviceChangesAddress",
];

export type AnyAddOn = AddOn<AddOnConfig, AddOnCode>;
/** ODF is last, because its forecasts take a whole namespace for their own. */
export const ADD_ONS: readonly AnyAddOn[] = [KEPT, SERVICES, ODF];
