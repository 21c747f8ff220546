import type { AddOn } from "../add-on.ts";
import { ledgerSources } from "./discover.ts";
import { PART } from "./entries.ts";
import type { OdfCode } from "./findings.ts";
import { planOdf } from "./plan.ts";
import { type OdfReadConfig, type OdfSnapshot, readOdf } from "./read.ts";
import { type OdfWait, untilHeld } from "./apply/wait.ts";

/** OpenShift Data Foundation. */
export const ODF: AddOn<OdfReadConfig, OdfCode, OdfSnapshot, OdfWait> = {
  part: PART,
  sources: ledgerSources,
  read: readOdf,
  plan: planOdf,
  untilHeld,
};

export { ODF_FINDINGS, type OdfCode } from "./findings.ts";
export { type OdfConfig, odfSchema, type OdfSettings } from "./schema.ts";

// What upstream Rook has in common with it.
export { type CephCode, findUnhealthyCeph } from "./ceph.ts";
export { lostWithNodePlugin } from "./csi-routes.ts";
export { readOdfNamespaces } from "./discover.ts";
export { CEPH_TRAITS, restingPods } from "./forecast.ts";

// For berth status, init and review, which look at an installation without changing it.
export { monsApart, STORAGE_LABEL } from "./defaults.ts";
export { discoverOdf, type Discovery, NO_ODF } from "./discover.ts";
export { CSI_GROUP, type Odf, ROOK_CONFIG } from "./objects.ts";
export { driverServedBy } from "./parts.ts";
export { BEHAVIOUR, during, type Release, releaseText } from "./releases.ts";
export { reaches, type Route } from "./route.ts";
export { routesOf } from "./routes.ts";
export type { OdfWorkload } from "./workloads.ts";
