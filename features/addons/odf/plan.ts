import type { StackContext } from "../../../core/steps/stack-context.ts";
import { type KubeObject, nameOf, type PodSpec } from "../../../kube/objects.ts";
import { claimantOf, ofComponent } from "../../../core/overlay/claimant.ts";
import type { OverlayPlan } from "../../../core/overlay/plan.ts";
import { claimedSlots } from "../../../core/overlay/views.ts";
import { reportOverlay } from "../../../core/overlay/report.ts";
import { about, combine, type Finding, type Report } from "../../../core/report/report.ts";
import { withCopiesAdopted } from "./copies.ts";
import { hasFixedCsi } from "./csi-routes.ts";
import type { Discovery } from "./discover.ts";
import { PART, planEntries, planToLeaveAlone } from "./entries.ts";
import { type Forecast, forecast, restarting } from "./forecast.ts";
import { isKnown, NEWEST, releaseText } from "./releases.ts";
import { objectKey, type Route } from "./route.ts";
import { routesOf } from "./routes.ts";
import type { OdfConfig } from "./schema.ts";
import type { Wanted } from "./wanted.ts";

export interface OdfPlan {
  overlay: OverlayPlan<KubeObject>;
  /** Missing where there is no ODF. */
  forecast?: Forecast;
  report: Report;
}

function installationFindings(
  { odf, namespace, obstacle, lacks, elsewhere }: Discovery,
  { use }: Pick<OdfConfig, "use">,
  isInvolved: boolean,
): Finding[] {
  const topic = "odf";
  const findings: Finding[] = [];
  if (use === "required" && namespace === undefined) {
    const message = "berth:odf asks for ODF, but the cluster has no Subscription to the package odf-operator.";
    findings.push({
      level: "refusal",
      topic,
      message,
      cure: "Install ODF first, or take berth:odf out of the stack file.",
    });
  }
  if (!isInvolved && use !== "required") return findings;

  if (obstacle) findings.push({ level: "refusal", topic, message: obstacle });
  else if (lacks) {
    const [level, message] = [
      use === "required" ? "refusal" : "warning",
      `ODF in ${namespace ?? ""} ${lacks}.`,
    ] as const;
    findings.push({ level, topic, message, cure: "Run pulumi up again when it is there, to give it its tolerations." });
  }
  if (odf && !isKnown(odf.release)) {
    const message = `berth does not know ODF ${releaseText(odf.release)}, and treats it as ${releaseText(NEWEST)}.`;
    findings.push({ level: "warning", topic, message });
  }
  if (odf && hasFixedCsi(odf)) {
    const message = "In provider mode, ODF 4.16 has no setting for the tolerations of its CSI plugins.";
    findings.push({ level: "warning", topic, message, cure: "It has one from 4.17." });
  }
  return [
    ...findings,
    ...about(elsewhere, {
      level: "warning",
      topic,
      message: "StorageClusters outside ODF's namespace get no tolerations",
    }),
  ];
}

function leaveAlone({ odf, namespace, workloads }: Discovery, site: StackContext): OdfPlan {
  const overlay = planToLeaveAlone(odf, site);
  const findings = about(Object.keys(overlay.work("add").spec.groups), {
    level: "note",
    topic: "stays",
    message: "berth:odf is false, so the tolerations from earlier runs stay as they are on",
    cure: "A destroy takes them off. So does an up without berth:odf, once no pool needs them.",
  });
  const outlook =
    namespace === undefined ? undefined : { namespace, workloads, specAfter: (_: unknown, spec: PodSpec) => spec };
  return { overlay, forecast: outlook, report: { changes: [], findings } };
}

export function planOdf(
  config: Pick<OdfConfig, "use">,
  wanted: Wanted,
  discovery: Discovery,
  site: StackContext,
): OdfPlan {
  const { odf, namespace, workloads } = discovery;
  if (config.use === "off") return leaveAlone(discovery, site);
  const { routes, emptied } = odf
    ? routesOf(withCopiesAdopted(odf, claimantOf(site, PART)), workloads)
    : { routes: [], emptied: [] };
  const overlay = planEntries(odf, routes, wanted, site);

  const afters = new Map(overlay.objects.map(({ kind, after }) => [objectKey(kind, after), after]));
  const afterOf = ({ kind, object }: Route): KubeObject => afters.get(objectKey(kind, object)) ?? object;
  const outlook = namespace === undefined ? undefined : forecast({ namespace, workloads }, routes, wanted, afterOf);
  const isWriting = overlay.objects.some(({ edits }) => edits.length > 0);
  const holdsEntries = overlay.objects.some(({ before }) => claimedSlots(before, ofComponent(site)).length > 0);

  const findings = [
    ...installationFindings(discovery, config, wanted.nodePlugins.length > 0 || holdsEntries),
    ...about(wanted.others.length > 0 ? emptied : [], {
      level: "warning",
      topic: "odf",
      message:
        "These keys under the StorageCluster's spec.placement are empty, which switches their default placement off. A toleration would switch it back on, so they get none",
      cure: "If the default node affinity and spreading may come back, delete the key.",
    }),
    ...about(outlook && isWriting ? restarting(outlook).map(nameOf) : [], {
      level: "note",
      topic: "restarts",
      message: "These ODF workloads will restart",
    }),
  ];
  return { overlay, forecast: outlook, report: combine([reportOverlay(overlay.objects, site), { findings }]) };
}
