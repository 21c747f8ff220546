import { type Forecast, restarting } from "../../../core/guards/forecast.ts";
import { only } from "../../../core/overlay/claimant.ts";
import { readLedger } from "../../../core/overlay/ledger.ts";
import { type OverlayPlan, permissionsFor } from "../../../core/overlay/plan.ts";
import { reportOverlay } from "../../../core/overlay/report.ts";
import { claimedSlots } from "../../../core/overlay/views.ts";
import type { Finding } from "../../../core/report/finding.ts";
import { nameSubject, objectSubject, workloadSubject } from "../../../core/report/subject.ts";
import { placeOf } from "../../../base/slot.ts";
import { fullName, type KubeObject, type Toleration } from "../../../kube/objects.ts";
import type { AddOnPlan, AddOnRequest } from "../add-on.ts";
import { findUnhealthyCeph } from "./ceph.ts";
import { findGaps } from "./coverage.ts";
import { hasFixedCsi } from "./csi-routes.ts";
import type { Discovery } from "./discover.ts";
import { planEntries, planToLeaveAlone } from "./entries.ts";
import { about, finding, type OdfCode } from "./findings.ts";
import { forecastAsItIs, forecastOf, type SpecAfter, specsAfter } from "./forecast.ts";
import { isKnown } from "./releases.ts";
import { objectKey, type Route } from "./route.ts";
import type { OdfConfig } from "./schema.ts";
import type { OdfWait } from "./apply/wait.ts";
import { type Wanted, wantedBy } from "./wanted.ts";
import { holdsData } from "./workloads.ts";

type OdfRequest = AddOnRequest<{ odf: OdfConfig }>;
type OdfPlan = AddOnPlan<OdfCode, OdfWait>;

function installationFindings(discovery: Discovery, { use }: OdfConfig, isInvolved: boolean): Finding<OdfCode>[] {
  const { odf, namespace, obstacle, lacks, elsewhere } = discovery;
  if (namespace === undefined) return use === "required" ? [finding("odfNotFound")] : [];
  if (!isInvolved && use !== "required") return [];

  const unfinished =
    lacks && finding(use === "required" ? "requiredOdfUnfinished" : "odfUnfinished", { namespace, lacks });
  const others = elsewhere.map((cluster) => nameSubject(fullName(cluster)));
  return [
    ...[obstacle ?? unfinished ?? []].flat(),
    ...(odf && !isKnown(odf.release) ? [finding("odfTooNew", { release: odf.release })] : []),
    ...(odf && hasFixedCsi(odf) ? [finding("odfCsiIsFixed")] : []),
    ...about(others, "storageClustersElsewhere"),
  ];
}

/** Pools that ask to host an ODF which berth cannot give anything. */
function findIdleHosts({ config, members }: OdfRequest, { namespace }: Discovery): Finding<OdfCode>[] {
  const isOff = config.odf.use === "off";
  if (!isOff && (namespace !== undefined || config.odf.use === "required")) return [];
  const hosts = members.filter(({ pool }) => pool.odf === "host");
  return hosts.map(({ pool }) => finding("nothingToHost", { pool: pool.name, isOff }));
}

function findRestarts(forecast: Forecast, { ceph }: Discovery): Finding<OdfCode>[] {
  const workloads = restarting(forecast);
  return [
    ...(ceph && workloads.some(holdsData) ? findUnhealthyCeph(ceph, forecast.namespace) : []),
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

function specsUnder(overlay: OverlayPlan, routes: readonly Route[], wanted: Wanted): SpecAfter {
  const afters = new Map(overlay.objects.map(({ source, after }) => [objectKey(source.kind, after), after]));
  const afterOf = ({ kind, object }: Route): KubeObject => afters.get(objectKey(kind, object)) ?? object;
  return specsAfter(routes, wanted, afterOf, liftedBy(overlay));
}

function planOf(overlay: OverlayPlan, findings: Finding<OdfCode>[], wait?: OdfWait): OdfPlan {
  const { writes, objects } = overlay;
  const report = reportOverlay(overlay);
  const isAdding = objects.some(({ edits }) => edits.some(({ cause }) => cause !== "released"));
  return {
    changes: report.changes,
    findings: [...report.findings, ...findings],
    overlays: [overlay],
    permissions: permissionsFor(writes),
    work: { writes, isAdding, wait },
    isDue: writes.length > 0,
  };
}

export function planOdf(request: OdfRequest, discovery: Discovery): OdfPlan {
  const {
    config: { odf: config },
    stack,
    members,
    isDestroy,
  } = request;
  if (config.use === "off") {
    const overlay = planToLeaveAlone(discovery, stack);
    const kept = holders(overlay).map(({ source, before }) => objectSubject(source, before));
    const findings = [...findIdleHosts(request, discovery), ...about(kept, "odfLeftAlone")];
    return { ...planOf(overlay, findings), forecast: forecastAsItIs(discovery) };
  }

  const wanted = wantedBy(
    config,
    members.map(({ pool }) => pool),
  );
  const { overlay, routes, emptied } = planEntries(discovery, wanted, request);
  const forecast = forecastOf(discovery, specsUnder(overlay, routes, wanted));
  const isWanted = wanted.nodePlugins.length > 0;
  const isEditing = overlay.objects.some(({ edits }) => edits.length > 0);
  const findings = [
    ...(isDestroy ? [] : installationFindings(discovery, config, isWanted || holders(overlay).length > 0)),
    ...about(wanted.others.length > 0 ? emptied.map(nameSubject) : [], "placementKeysEmpty"),
    ...findIdleHosts(request, discovery),
    ...(forecast && isEditing ? findRestarts(forecast, discovery) : []),
    ...(forecast ? findGaps(members, forecast) : []),
  ];
  const wait = isWanted && discovery.odf ? { wanted, stallTimeoutMs: config.timeout } : undefined;
  return { ...planOf(overlay, findings, wait), forecast };
}
