import type { Listing, Source } from "../../../core/overlay/plan.ts";
import type { Finding } from "../../../core/report/finding.ts";
import type { Checks } from "../../../core/steps/checks.ts";
import type { KubeApi } from "../../../kube/api.ts";
import { collection, type Collection, CONFIG_MAPS, within } from "../../../kube/collections.ts";
import type { ConfigMap, KubeObject } from "../../../kube/objects.ts";
import type { AddOnQuery } from "../add-on.ts";
import { type CephHealth, readCephHealth } from "./ceph.ts";
import { finding, type Lack, type OdfCode } from "./findings.ts";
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
import { BEHAVIOUR, during, OLDEST, parseRelease } from "./releases.ts";
import type { OdfConfig } from "./schema.ts";
import { driverServedBy, listWorkloads, type OdfWorkload } from "./workloads.ts";

export const PARENT_PACKAGE = "odf-operator";

export interface Discovery {
  /** Missing if there is none, or if not even its release can be told. */
  odf?: Odf;
  /** Where ODF runs, even if `odf` is missing. */
  namespace?: string;
  /** The objects that can carry berth's entries, in the order in which it writes them, even if `odf` is missing. */
  live: Listing[];
  workloads: OdfWorkload[];
  /** Why berth cannot tell what this ODF reads. */
  obstacle?: Finding<OdfCode>;
  lacks?: Lack;
  /** StorageClusters outside ODF's own namespace. */
  elsewhere: StorageCluster[];
  /** Only a run that may write reads it. */
  ceph?: CephHealth;
}

const NONE: Discovery = { live: [], workloads: [], elsewhere: [] };
const ROOK_CONFIGS: Source = { ...CONFIG_MAPS, only: ROOK_CONFIG };

function namespaceOf({ metadata }: KubeObject): string {
  return metadata.namespace ?? "";
}

/** A pending upgrade that waits for approval is no obstacle. One that some operators have made and others not is. */
function upgradeUnderWay({ release, subscriptions, storageClusters }: Odf): Finding<OdfCode> | undefined {
  const ocs = subscriptions.filter(({ spec }) => spec.name === "ocs-operator");
  const { laggard = "", at } =
    [
      ...ocs.map(({ status }) => ({ laggard: "ocs-operator", at: parseRelease(status?.installedCSV) })),
      ...storageClusters.map(({ metadata, status }) => ({
        laggard: `StorageCluster ${metadata.name}`,
        at: parseRelease(status?.version),
      })),
    ].find((part) => part.at !== undefined && part.at !== release) ?? {};
  return at ? finding("odfUpgrading", { release, laggard, at }) : undefined;
}

function whatIsLacking({ release, storageClusters, drivers, rookConfig }: Odf): Lack | undefined {
  if (storageClusters.length === 0) return "StorageCluster";
  if (drivers.length > 0 || storageClusters.every((cluster) => modeOf(cluster) === "standalone object gateway"))
    return undefined;
  if (!during(BEHAVIOUR.rookDeploysCsi, release)) return "Driver";
  return rookConfig || during(BEHAVIOUR.csiPlacementKeys, release) ? undefined : "ConfigMap";
}

/** In the version that the cluster prefers. None where it has no such kind. */
async function driverCollections(api: KubeApi): Promise<Collection[]> {
  return (await api.versionsOf(CSI_GROUP)).slice(0, 1).map((version) => collection(version, "Driver", "drivers"));
}

export async function ledgerSources(api: KubeApi): Promise<Source[]> {
  return [SUBSCRIPTIONS, ROOK_CONFIGS, ...(await driverCollections(api)), STORAGE_CLUSTERS];
}

type Csi = Pick<Odf, "drivers" | "driverDefaults"> & Pick<Discovery, "live">;

async function readCsi(api: KubeApi, namespace: string): Promise<Csi> {
  const [served] = await driverCollections(api);
  if (!served) return { drivers: [], live: [] };
  const source = within(namespace, served);
  const configs = within(namespace, collection(served.apiVersion, "OperatorConfig", "operatorconfigs"));
  const [drivers, config] = await Promise.all([api.list(source), api.get<OperatorConfig>(configs, OPERATOR_CONFIG)]);
  return { drivers, driverDefaults: config?.spec?.driverSpecDefaults, live: [{ source, objects: drivers }] };
}

/**
 * Finds ODF by the package that its Subscription names, wherever it is installed and whatever its objects are called.
 * With neither a Subscription nor a StorageCluster left, it looks at what remains in the namespace `lastSeenIn`.
 */
export async function discoverOdf(api: KubeApi, lastSeenIn?: string): Promise<Discovery> {
  const [allSubscriptions, allClusters] = await Promise.all([
    api.list<Subscription>(SUBSCRIPTIONS),
    api.list<StorageCluster>(STORAGE_CLUSTERS, { keep: ({ status }) => status?.phase !== "Ignored" }),
  ]);
  const parents = allSubscriptions.filter(({ spec }) => spec.name === PARENT_PACKAGE);
  const anchor = parents[0] ?? allClusters[0];
  const namespace = anchor ? namespaceOf(anchor) : lastSeenIn;
  if (namespace === undefined) return NONE;

  const isHere = (object: KubeObject): boolean => namespaceOf(object) === namespace;
  const [subscriptions, storageClusters] = [allSubscriptions.filter(isHere), allClusters.filter(isHere)];
  const [workloads, { live: liveCsi, ...csi }, rookConfig] = await Promise.all([
    listWorkloads(api, namespace),
    readCsi(api, namespace),
    api.get<ConfigMap>(within(namespace, CONFIG_MAPS), ROOK_CONFIG),
  ]);
  // The Subscription is first, because an operator that cannot be scheduled passes nothing on.
  const live = [
    { source: within(namespace, SUBSCRIPTIONS), objects: subscriptions },
    { source: within(namespace, ROOK_CONFIGS), objects: rookConfig ? [rookConfig] : [] },
    ...liveCsi,
    { source: within(namespace, STORAGE_CLUSTERS), objects: storageClusters },
  ];
  if (!anchor && !workloads.some(driverServedBy)) return { ...NONE, live };

  const found = { namespace, live, workloads, elsewhere: allClusters.filter((cluster) => !isHere(cluster)) };
  const release = parseRelease(parents[0]?.status?.installedCSV);
  if (release === undefined)
    return { ...found, obstacle: finding("odfReleaseUnknown", { namespace, isSubscribed: parents.length > 0 }) };
  if (release < OLDEST) return { ...found, obstacle: finding("odfTooOld", { release }) };

  const odf = { namespace, release, subscriptions, storageClusters, ...csi, rookConfig };
  const twice =
    parents.length > 1 ? finding("odfSubscribedTwice", { namespaces: parents.map(namespaceOf) }) : undefined;
  return { ...found, odf, obstacle: twice ?? upgradeUnderWay(odf), lacks: whatIsLacking(odf) };
}

/** A run that is not to write to ODF reads it only for the guards, and can do without the permission. */
export async function readOdf(
  api: KubeApi,
  { config, claimedIn, isDestroy }: AddOnQuery<{ odf: OdfConfig }>,
  checks: Checks,
): Promise<Discovery> {
  const discovering = discoverOdf(api, claimedIn[0]);
  const mayWrite = isDestroy ? claimedIn.length > 0 : config.odf.use !== "off";
  if (!mayWrite) return (await checks.optional("the checks of ODF", discovering)) ?? NONE;
  const [discovery, ceph] = await Promise.all([discovering, readCephHealth(api)]);
  return { ...discovery, ceph };
}
