import { type Forecast, restarting } from "../../../core/guards/forecast.ts";
import { only } from "../../../core/overlay/claimant.ts";
import { readLedger } from "../../../core/overlay/ledger.ts";
import type { OverlayPlan } from "../../../core/overlay/plan.ts";
import { claimedSlots } from "../../../core/overlay/views.ts";
import type { Finding } from "../../../core/report/finding.ts";
import { nameSubject, objectSubject, workloadSubject } from "../../../core/report/subject.ts";
import { placeOf } from "../../../base/slot.ts";
import type { KubeObject, Toleration } from "../../../kube/objects.ts";
import { keepsOldPods } from "../../../kube/workloads.ts";
import { type AddOnPlan, addOnPlan, type AddOnRequest, isAdding } from "../add-on.ts";
import { findUnhealthyCeph } from "./ceph.ts";
import { findGaps } from "./coverage.ts";
import { hasFixedCsi } from "./csi-routes.ts";
import type { Discovery } from "./discover.ts";
import { planEntries, planToLeaveAlone } from "./entries.ts";
import { about, finding, type OdfCode } from "./findings.ts";
import { forecastsOf, specsAfter } from "./forecast.ts";
import { findPoolLoops } from "./noobaa.ts";
import { holdsData, isCsiPart } from "./parts.ts";
import { findPaused, findUnreached, findUnreplaced } from "./reach.ts";
import type { OdfSnapshot } from "./read.ts";
import { isKnown } from "./releases.ts";
import { findContestedCopies } from "./rewritten.ts";
import { objectKey, type Route } from "./route.ts";
import type { OdfConfig } from "./schema.ts";
import type { OdfWait } from "./apply/wait.ts";
import { wantedBy } from "./wanted.ts";

type OdfRequest = AddOnRequest<{ odf: OdfConfig }>;
type OdfPlan = AddOnPlan<OdfCode, OdfWait>;

function installationFindings(discovery: Discovery, { use }: OdfConfig, isInvolved: boolean): Finding<OdfCode>[] {
  const { odf, namespace, obstacle, lacks } = discovery;
  if (namespace === undefined) return use === "required" ? [finding("odfNotFound")] : [];
  if (!isInvolved && use !== "required") return [];

  const unfinished =
    lacks && finding(use === "required" ? "requiredOdfUnfinished" : "odfUnfinished", { namespace, lacks });
  return [
    ...[obstacle ?? unfinished ?? []].flat(),
    ...(odf && !isKnown(odf.release) ? [finding("odfTooNew", { release: odf.release })] : []),
    ...(odf && hasFixedCsi(odf) ? [finding("odfCsiIsFixed")] : []),
  ];
}

/** Pools that ask to host an ODF which berth cannot give anything. */
function findIdleHosts({ config, members }: OdfRequest, { namespace }: Discovery): Finding<OdfCode>[] {
  const isOff = config.odf.use === "off";
  if (!isOff && (namespace !== undefined || config.odf.use === "required")) return [];
  const hosts = members.filter(({ pool }) => pool.odf === "host");
  return hosts.map(({ pool }) => finding("nothingToHost", { pool: pool.name, isOff }));
}

function findRestarts(forecasts: readonly Forecast[], { ceph, namespace = "" }: OdfSnapshot): Finding<OdfCode>[] {
  const workloads = forecasts.flatMap(restarting).filter((workload) => !keepsOldPods(workload));
  return [
    ...(ceph && workloads.some(holdsData) ? findUnhealthyCeph(ceph, namespace) : []),
    ...about(workloads.map(workloadSubject), "odfRestarts"),
  ];
}

function holders({ objects, claimant }: OverlayPlan): OverlayPlan["objects"] {
  return objects.filter(({ before }) => claimedSlots(before, only(claimant)).length > 0);
}

/** The tolerations that berth gave and now takes away. Defaults that it restated are in effect again then. */
function liftedBy({ objects }: OverlayPlan): Toleration[] {
  return objects.flatMap(({ before, edits }) =>
    edits
      .filter(({ slot, to }) => to === undefined && placeOf(slot).item && !readLedger(before).entries[slot]?.props)
      .map(({ from }) => from as Toleration),
  );
}

/** The route's object once it is written. */
function afterOf({ objects }: OverlayPlan, { kind, object }: Route): KubeObject {
  const key = objectKey(kind, object);
  return objects.find(({ source, after }) => objectKey(source.kind, after) === key)?.after ?? object;
}

export function planOdf(request: OdfRequest, snapshot: OdfSnapshot): OdfPlan {
  const {
    config: { odf: config },
    stack,
    members,
    isDestroy,
  } = request;
  if (config.use === "off") {
    const overlay = planToLeaveAlone(snapshot, stack);
    const kept = holders(overlay).map(({ source, before }) => objectSubject(source, before));
    const findings = [...findIdleHosts(request, snapshot), ...about(kept, "odfLeftAlone")];
    return addOnPlan(overlay, findings, forecastsOf(snapshot));
  }

  const { odf, workloads, strictPools = [], oldPods = [], skippedForAll = [] } = snapshot;
  const wanted = wantedBy(
    config,
    members.map(({ pool }) => pool),
  );
  const { overlay, routes, emptied } = planEntries(snapshot, wanted, request);
  const forecasts = forecastsOf(snapshot, routes, (some) =>
    specsAfter(some, wanted, (route) => afterOf(overlay, route), liftedBy(overlay)),
  );
  const isWanted = wanted.nodePlugins.length > 0;
  const isEditing = overlay.objects.some(({ edits }) => edits.length > 0);
  const noobaa = routes.find(({ parts }) => parts.includes("noobaa"));
  // An empty key and CSI that has no setting get findings of their own.
  const untold = workloads.filter(({ part = "" }) => !emptied.includes(part) && !isCsiPart(part));
  const findings = [
    ...(isDestroy ? [] : installationFindings(snapshot, config, isWanted || holders(overlay).length > 0)),
    ...findPaused(workloads, routes, wanted),
    ...findUnreplaced(oldPods, members, forecasts),
    ...(noobaa ? findPoolLoops(strictPools, noobaa, afterOf(overlay, noobaa), overlay.claimant) : []),
    ...(wanted.others.length > 0 ? [...about(emptied.map(nameSubject), "placementKeysEmpty"), ...skippedForAll] : []),
    ...(isAdding(overlay) ? findUnreached(untold, routes, wanted) : []),
    ...(odf && !isDestroy ? findContestedCopies(odf, overlay.objects) : []),
    ...findIdleHosts(request, snapshot),
    ...(isEditing ? findRestarts(forecasts, snapshot) : []),
    ...forecasts.flatMap((forecast) => findGaps(members, forecast)),
  ];
  return addOnPlan(
    overlay,
    findings,
    forecasts,
    isWanted && odf ? { wanted, stallTimeoutMs: config.timeout } : undefined,
  );
}
