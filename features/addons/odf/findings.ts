import { listNames } from "../../../base/text.ts";
import type { OverlayCode } from "../../../core/overlay/findings.ts";
import { type Catalog, type CodeOf, makersOf } from "../../../core/report/finding.ts";
import type { CHECK_FINDINGS } from "../../../core/steps/checks.ts";
import { ROOK_CONFIG } from "./objects.ts";
import { REACH_FINDINGS } from "./reach-findings.ts";
import { NEWEST, OLDEST, type Release, releaseText } from "./releases.ts";

/** What an installation that is under way does not have yet. */
export type Lack = "StorageCluster" | "Driver" | "ConfigMap";

const LACKS: Record<Lack, string> = {
  StorageCluster: "StorageCluster",
  Driver: "CSI Driver",
  ConfigMap: `ConfigMap ${ROOK_CONFIG}`,
};

const REFUSAL = { level: "refusal", topic: "odf" } as const;
const WARNING = { level: "warning", topic: "odf" } as const;

const unfinished = ({ namespace, lacks }: { namespace: string; lacks: Lack }): { message: string; cure: string } => ({
  message: `ODF in ${namespace} has no ${LACKS[lacks]} yet.`,
  cure: "Run pulumi up again once it exists, so that berth can add its tolerations.",
});

function problemsText(problems: readonly string[]): string {
  return problems.length > 0 ? ` (${listNames(problems, 5)})` : "";
}

export const ODF_FINDINGS = {
  odfNotFound: {
    ...REFUSAL,
    words: () => ({
      message:
        "berth:odf asks for ODF, but the cluster has no Subscription to the package odf-operator or ocs-client-operator.",
      cure: "Install ODF first, or remove berth:odf from the stack file.",
    }),
  },
  odfReleaseUnknown: {
    ...REFUSAL,
    words: ({ namespace, isSubscribed }: { namespace: string; isSubscribed: boolean }) => ({
      message: `ODF in ${namespace} is half installed: ${isSubscribed ? "its Subscription has installed nothing yet" : "it has no Subscription to odf-operator or ocs-client-operator"}, so its release is unknown. Finish the installation first.`,
    }),
  },
  odfTooOld: {
    ...REFUSAL,
    words: ({ release }: { release: Release }) => ({
      message: `This is ODF ${releaseText(release)}, and berth needs ${releaseText(OLDEST)} or later.`,
    }),
  },
  odfSubscribedTwice: {
    ...REFUSAL,
    words: ({ name, namespaces }: { name: string; namespaces: string[] }) => ({
      message: `The package ${name} has more than one Subscription, in ${listNames(namespaces)}. Delete all but one.`,
    }),
  },
  odfUpgrading: {
    ...REFUSAL,
    words: ({ release, laggard, at }: { release: Release; laggard: string; at: Release }) => ({
      message: `ODF is being upgraded: odf-operator is at ${releaseText(release)} and ${laggard} at ${releaseText(at)}. The two releases read tolerations differently, so run pulumi up again when the upgrade has finished.`,
    }),
  },
  requiredOdfUnfinished: { ...REFUSAL, words: unfinished },
  odfUnfinished: { ...WARNING, words: unfinished },
  ...REACH_FINDINGS,
  odfTooNew: {
    ...WARNING,
    words: ({ release }: { release: Release }) => ({
      message: `berth does not know ODF ${releaseText(release)}, and treats it as ${releaseText(NEWEST)}.`,
    }),
  },
  odfCsiIsFixed: {
    ...WARNING,
    words: () => ({
      message:
        "Up to ODF 4.16, the CSI plugins that ocs-client-operator deploys have no setting for their tolerations.",
      cure: "Upgrade to ODF 4.17 or later, which has that setting.",
    }),
  },
  placementKeysEmpty: {
    ...WARNING,
    words: () => ({
      message:
        "These keys under the StorageCluster's spec.placement are empty, which switches their default placement off. A toleration would switch it back on, so berth adds none to them",
      cure: "If you accept the default node affinity and spreading, delete the empty key and run pulumi up again.",
    }),
  },
  nothingToHost: {
    ...WARNING,
    words: ({ pool, isOff }: { pool: string; isOff: boolean }) => ({
      message: `Pool ${pool} says odf: host, but ${isOff ? "berth:odf is false" : "the cluster has no ODF"}, so nothing gets a toleration for its taints.`,
      cure: isOff
        ? "Remove one of those two settings."
        : "Run pulumi up again once ODF is installed, or remove odf: host.",
    }),
  },
  cephIsUnhealthy: {
    ...WARNING,
    words: ({ health, problems }: { health: string; problems: string[] }) => ({
      message: `This change restarts Ceph's daemons, and Ceph is at ${health}${problemsText(problems)}.`,
      cure: "Wait for HEALTH_OK if you can: data that has too few copies is unavailable while a daemon restarts, and the restarts may stall.",
    }),
  },
  cephIsFailing: {
    ...REFUSAL,
    consent: "stranding",
    words: ({ problems }: { problems: string[] }) => ({
      message: `This change restarts Ceph's daemons. One of them may hold the last working copy of some data, which is lost if it does not come back. Ceph is at HEALTH_ERR${problemsText(problems)} in`,
      cure: "Repair Ceph first, unless a missing toleration is the cause of the error.",
    }),
  },
  cephHealthUnknown: {
    level: "warning",
    topic: "skipped",
    words: ({ reason }: { reason: string }) => ({ message: `Skipped the check of Ceph's health. ${reason}` }),
  },
  odfRestarts: { level: "note", topic: "restarts", words: () => ({ message: "These ODF workloads will restart" }) },
  odfLeftAlone: {
    level: "note",
    topic: "stays",
    words: () => ({
      message: "berth:odf is false, so the tolerations from earlier runs stay as they are on these objects",
      cure: "pulumi destroy removes them. So does pulumi up without berth:odf, once no pool needs them.",
    }),
  },
  taintBlocksOdf: {
    level: "warning",
    topic: "coverage",
    words: ({ taint, pool, isListed }: { taint: string; pool: string; isListed: boolean }) => ({
      message: `The taint ${taint} keeps ODF's CSI plugins off these nodes of pool ${pool}, so pods there cannot mount ODF volumes`,
      cure: isListed
        ? "berth cannot add that toleration to the plugins on this cluster."
        : `Add to berth:pools.${pool}: tolerate: ["${taint}"]`,
    }),
  },
  odfNotWaitedFor: {
    level: "warning",
    topic: "down",
    words: () => ({ message: "These nodes are not Ready, so berth did not wait for their CSI plugins" }),
  },
} as const satisfies Catalog;

export type OdfCode = CodeOf<typeof ODF_FINDINGS> | OverlayCode | CodeOf<typeof CHECK_FINDINGS>;

export const { about, finding } = makersOf(ODF_FINDINGS);
