import type { KubeApi } from "../../../kube/api.ts";
import { CONFIG_MAPS, within } from "../../../kube/collections.ts";
import type { ConfigMap, KubeObject } from "../../../kube/objects.ts";
import { listNames } from "../../../base/text.ts";
import {
  CSI_GROUP,
  modeOf,
  type Odf,
  OPERATOR_CONFIG,
  type OperatorConfig,
  ROOK_CONFIG,
  STORAGE_CLUSTERS,
  type StorageCluster,
  type Subscription,
  SUBSCRIPTIONS,
} from "./objects.ts";
import { BEHAVIOUR, during, OLDEST, parseRelease, releaseText } from "./releases.ts";
import { listWorkloads, type OdfWorkload } from "./workloads.ts";

export const PARENT_PACKAGE = "odf-operator";

export interface Discovery {
  /** Missing if there is none, or if not even its release can be told. */
  odf?: Odf;
  /** Where ODF runs, even if `odf` is missing. */
  namespace?: string;
  workloads: OdfWorkload[];
  /** Why berth cannot tell what this ODF reads, and what to do about it. */
  obstacle?: string;
  /** What a half-finished installation still lacks. */
  lacks?: string;
  /** StorageClusters outside ODF's own namespace. */
  elsewhere: string[];
}

function namespaceOf({ metadata }: KubeObject): string {
  return metadata.namespace ?? "";
}

/** A pending upgrade that waits for approval is no obstacle. One that some operators have made and others not is. */
function upgradeUnderWay({ release, subscriptions, storageClusters }: Odf): string | undefined {
  const ocs = subscriptions.filter(({ spec }) => spec.name === "ocs-operator");
  const lagging = [
    ...ocs.map(({ status }) => ({ what: "ocs-operator", at: parseRelease(status?.installedCSV) })),
    ...storageClusters.map(({ metadata, status }) => ({
      what: `StorageCluster ${metadata.name}`,
      at: parseRelease(status?.version),
    })),
  ].find(({ at }) => at !== undefined && at !== release);
  if (!lagging?.at) return undefined;
  const state = `odf-operator is at ${releaseText(release)} and ${lagging.what} at ${releaseText(lagging.at)}`;
  return `ODF is being upgraded: ${state}. The two releases read tolerations differently, so run again when it is done.`;
}

function whatIsLacking({ release, storageClusters, drivers, rookConfig }: Odf): string | undefined {
  if (storageClusters.length === 0) return "has no StorageCluster yet";
  if (drivers.length > 0 || storageClusters.every((cluster) => modeOf(cluster) === "standalone object gateway"))
    return undefined;
  if (!during(BEHAVIOUR.rookDeploysCsi, release)) return "has no CSI Driver yet";
  return rookConfig || during(BEHAVIOUR.csiPlacementKeys, release) ? undefined : `has no ConfigMap ${ROOK_CONFIG} yet`;
}

async function readCsi(api: KubeApi, namespace: string): Promise<Pick<Odf, "drivers" | "driverDefaults" | "live">> {
  const [apiVersion] = await api.versionsOf(CSI_GROUP);
  if (!apiVersion) return { drivers: [], live: [] };
  const source = { apiVersion, kind: "Driver", namespace };
  const [drivers, config] = await Promise.all([
    api.list(source),
    api.get<OperatorConfig>({ ...source, kind: "OperatorConfig" }, OPERATOR_CONFIG),
  ]);
  return { drivers, driverDefaults: config?.spec?.driverSpecDefaults, live: [{ source, objects: drivers }] };
}

async function readInstallation(
  api: KubeApi,
  found: Pick<Odf, "namespace" | "release" | "subscriptions" | "storageClusters">,
): Promise<Odf> {
  const { namespace, subscriptions, storageClusters } = found;
  const configMaps = within(namespace, CONFIG_MAPS);
  const [csi, rookConfig] = await Promise.all([readCsi(api, namespace), api.get<ConfigMap>(configMaps, ROOK_CONFIG)]);
  // The Subscription is first, because an operator that cannot be scheduled passes nothing on.
  const live = [
    { source: within(namespace, SUBSCRIPTIONS), objects: subscriptions },
    { source: { ...configMaps, only: ROOK_CONFIG }, objects: rookConfig ? [rookConfig] : [] },
    ...csi.live,
    { source: within(namespace, STORAGE_CLUSTERS), objects: storageClusters },
  ];
  return { ...found, ...csi, rookConfig, live };
}

/** Finds ODF by the package that its Subscription names, wherever it is installed and whatever its objects are called. */
export async function discoverOdf(api: KubeApi): Promise<Discovery> {
  const [allSubscriptions, allClusters] = await Promise.all([
    api.list<Subscription>(SUBSCRIPTIONS),
    api.list<StorageCluster>(STORAGE_CLUSTERS, { keep: ({ status }) => status?.phase !== "Ignored" }),
  ]);
  const parents = allSubscriptions.filter(({ spec }) => spec.name === PARENT_PACKAGE);
  const anchor = parents[0] ?? allClusters[0];
  if (!anchor) return { workloads: [], elsewhere: [] };

  const namespace = namespaceOf(anchor);
  const isHere = (object: KubeObject): boolean => namespaceOf(object) === namespace;
  const elsewhere = allClusters
    .filter((cluster) => !isHere(cluster))
    .map((cluster) => `${namespaceOf(cluster)}/${cluster.metadata.name}`);
  const release = parseRelease(parents[0]?.status?.installedCSV);
  const subscriptions = allSubscriptions.filter(isHere);
  const [workloads, odf] = await Promise.all([
    listWorkloads(api, namespace),
    release === undefined
      ? undefined
      : readInstallation(api, { namespace, release, subscriptions, storageClusters: allClusters.filter(isHere) }),
  ]);

  const found = { namespace, workloads, elsewhere };
  if (!odf) {
    const state =
      parents.length > 0 ? "its Subscription has installed nothing yet" : "it has no Subscription to odf-operator";
    return {
      ...found,
      obstacle: `ODF in ${namespace} is half installed: ${state}, so its release is unknown. Finish the installation first.`,
    };
  }
  if (odf.release < OLDEST) {
    return {
      ...found,
      obstacle: `This is ODF ${releaseText(odf.release)}, and berth needs ${releaseText(OLDEST)} or later.`,
    };
  }
  const twice =
    parents.length > 1
      ? `odf-operator is subscribed to more than once, in ${listNames(parents.map(namespaceOf))}. Keep one.`
      : undefined;
  return { ...found, odf, obstacle: twice ?? upgradeUnderWay(odf), lacks: whatIsLacking(odf) };
}
