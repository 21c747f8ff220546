import type { AddOn } from "./add-on.ts";
import { ODF, ODF_FINDINGS, type OdfCode, type OdfConfig, odfSchema, type OdfSettings } from "./odf/index.ts";

export type { AddOnPlan, AddOnQuery, AddOnWork } from "./add-on.ts";

/** The keys that add-ons have under `berth:`: as people write them, their schemas, and as parsed. */
export interface AddOnSettings {
  /** By default ODF is found wherever it is, and none is no error. `false` leaves it alone. Settings require it. */
  odf?: boolean | OdfSettings;
}

export const ADD_ON_SCHEMAS = {
  odf: odfSchema.describe("false leaves OpenShift Data Foundation alone. A map requires it."),
};

export interface AddOnConfig {
  odf: OdfConfig;
}

export type AddOnCode = OdfCode;
export const ADD_ON_FINDINGS = { ...ODF_FINDINGS };

export type AnyAddOn = AddOn<AddOnConfig, AddOnCode>;
export const ADD_ONS: readonly AnyAddOn[] = [ODF];
