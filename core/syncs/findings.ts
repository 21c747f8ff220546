import { stringify } from "yaml";
import type { Json } from "../../base/json.ts";
import type { Slot } from "../../base/slot.ts";
import type { Tool } from "../../kube/appliers.ts";
import type { ObjectRef } from "../../kube/collections.ts";
import { type Catalog, type CodeOf, makersOf } from "../report/finding.ts";
import { RESPECT } from "./exemptions.ts";
import type { Values } from "./values.ts";

export interface OfChart extends Values {
  /** With its namespace, where that is known. */
  name: string;
  isServerSide: boolean;
}

export interface OfSync {
  name: string;
  object: ObjectRef;
  pointers: string[];
  /** berth could read the Application or Kustomization. */
  isSeen: boolean;
}

const REVERTED = { level: "warning", topic: "reverted" } as const;

const UNLESS_EMPTY_LIST =
  ", but berth cannot see an empty list that Helm 3 has set. If helm get manifest shows tolerations: [], an upgrade will undo berth's tolerations. Otherwise";

const TITLES: Record<Tool, string> = {
  helm: "Helm release",
  helmRelease: "Flux HelmRelease",
  kustomization: "Flux Kustomization",
  argo: "Argo CD Application",
  eks: "EKS",
  addOnManager: "The cluster's add-on manager",
};

/** Every text is quoted, so that it stays text in any YAML, also where a secret is hidden in it. */
function yaml(value: Json): string {
  const options = { defaultStringType: "QUOTE_DOUBLE", defaultKeyType: "PLAIN", aliasDuplicateObjects: false } as const;
  return stringify(value, { ...options, lineWidth: 0 }).trimEnd();
}

function whereTo(guessed: readonly Slot[]): string {
  return guessed.length > 0
    ? ` berth does not know this chart, so check that the chart sets ${guessed.join(" and ")} from that key.`
    : "";
}

function whyItDiffers({ isServerSide }: OfChart): string {
  return isServerSide
    ? ""
    : " The list differs from the live one on purpose, so that berth can see Helm write it. That may restart the pods once more.";
}

function targetOf({ group, kind, namespace, name }: ObjectRef): Record<string, Json> {
  return { ...(group && { group }), kind, ...(namespace && { namespace }), name };
}

function whatFollows({ isSeen }: OfSync, kind: string): string {
  const unseen = ` berth cannot read the ${kind} on this cluster, so this warning stays until the next sync has applied the object.`;
  return ` Changes in Git then no longer reach those fields.${isSeen ? "" : unseen}`;
}

export const SYNC_FINDINGS = {
  helmConflicts: {
    ...REVERTED,
    words: ({ name, values, guessed, isText }: OfChart & { isText: boolean }) => ({
      message: `The next helm upgrade of release ${name} will fail with a conflict. With --force-conflicts it will instead undo berth's change to`,
      cure: `Add this to the release's values, and upgrade it.${whereTo(guessed)} ${isText ? "The chart formats the text differently from berth, so" : "If the chart renders the list in another order,"} add --force-conflicts that one time.`,
      paste: yaml(values),
    }),
  },
  helmReverts: {
    ...REVERTED,
    words: (chart: OfChart & { isCustom: boolean }) => ({
      message: `${chart.isCustom ? `A helm upgrade of release ${chart.name} that changes the same field` : `The next helm upgrade or rollback of release ${chart.name}`} will silently undo berth's change to`,
      cure: `Add this to the release's values, and upgrade it.${whereTo(chart.guessed)}${whyItDiffers(chart)}`,
      paste: yaml(chart.values),
    }),
  },
  helmReleaseReverts: {
    ...REVERTED,
    words: (chart: OfChart) => ({
      message: `Flux HelmRelease ${chart.name} will, at its next upgrade (or its next interval, if drift detection is enabled), undo berth's change to`,
      cure: `Add this to the HelmRelease.${whereTo(chart.guessed)}${whyItDiffers(chart)}`,
      paste: yaml({ spec: { values: chart.values } }),
    }),
  },
  argoReverts: {
    ...REVERTED,
    words: (sync: OfSync & { selfHeals: boolean }) => ({
      message: `Argo CD Application ${sync.name} ${sync.selfHeals ? "has selfHeal on, and will at once" : "will, at its next sync,"} undo berth's change to`,
      cure: `Add this to the Application.${whatFollows(sync, "Application")}`,
      paste: yaml({
        spec: {
          ignoreDifferences: [{ ...targetOf(sync.object), jsonPointers: sync.pointers }],
          syncPolicy: { syncOptions: [RESPECT] },
        },
      }),
    }),
  },
  kustomizationReverts: {
    ...REVERTED,
    words: (sync: OfSync) => ({
      message: `Flux Kustomization ${sync.name} will, at its next interval, undo berth's change to`,
      cure: `Add this to the Kustomization.${whatFollows(sync, "Kustomization")} Before kustomize-controller 1.9, make berth's change in Git instead.`,
      paste: yaml({ spec: { ignore: [{ target: targetOf(sync.object), paths: sync.pointers }] } }),
    }),
  },
  eksReverts: {
    ...REVERTED,
    words: ({ values }: Pick<Values, "values">) => ({
      message:
        "The next update of the EKS add-on will fail with a conflict. With --resolve-conflicts OVERWRITE it will instead undo berth's change to",
      cure: "Update with --resolve-conflicts PRESERVE, or add this to the add-on's configuration values, if aws eks describe-addon-configuration shows a key for it.",
      paste: yaml(values),
    }),
  },
  addOnManagerReverts: {
    ...REVERTED,
    words: () => ({
      message: "Within minutes, the cluster's add-on manager (AKS and GKE have one) will undo berth's change to",
      cure: "The add-on manager has no setting that prevents this. Use a taint that the add-on tolerates already, or do without the add-on on these nodes.",
    }),
  },
  syncKeeps: {
    level: "note",
    topic: "reverted",
    words: ({ tool, name, mayHideList }: { tool: Tool; name: string; mayHideList: boolean }) => ({
      message: `${`${TITLES[tool]} ${name}`.trim()} shows no sign of setting what berth changes${mayHideList ? UNLESS_EMPTY_LIST : ", so"} the change should last on`,
    }),
  },
} as const satisfies Catalog;

export type SyncCode = CodeOf<typeof SYNC_FINDINGS>;

export const { about } = makersOf(SYNC_FINDINGS);
