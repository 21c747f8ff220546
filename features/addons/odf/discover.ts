import type { Listing, Source } from "../../../core/overlay/plan.ts";
import type { Finding } from "../../../core/report/finding.ts";
import { Checks } from "../../../core/steps/checks.ts";
import type { KubeApi } from "../../../kube/api.ts";
import { collection, type Collection, CONFIG_MAPS, within } from "../../../kube/collections.ts";
import { type ConfigMap, type KubeObject, nameOf, namespaceOf, ownerOfKind } from "../../../kube/objects.ts";
import { finding, type Lack, type OdfCode } from "./findings.ts";
import { upgradeUnderWay, whatIsLacking } from "./installation.ts";
import {
  CLIENT_PACKAGE,
  CSI_GROUP,
  namespacesOf,
  type Odf,
  ODF_PACKAGE,
  OPERATOR_CONFIG,
  type OperatorConfig,
  ROOK_CONFIG,
  STORAGE_CLUSTERS,
  type StorageCluster,
  type Subscription,
  SUBSCRIPTIONS,
} from "./objects.ts";
import { driverServedBy } from "./parts.ts";
import { OLDEST, parseRelease } from "./releases.ts";
import { listWorkloads, type OdfWorkload } from "./workloads.ts";

export interface Discovery {
  /** Missing if there is none, or if not even its release can be told. */
  odf?: Odf;
  /** Where ODF runs, even if `odf` is missing. */
  namespace?: string;
  /** The objects that can carry berth's entries, in the order in which it writes them, even if `odf` is missing. */
  live: Listing[];
  /** All that are in its namespace, or in that of a second StorageCluster. */
  workloads: OdfWorkload[];
  /** Why berth cannot tell what this ODF reads. */
  obstacle?: Finding<OdfCode>;
  lacks?: Lack;
}

export const NO_ODF: Discovery = { live: [], workloads: [] };
const ROOK_CONFIGS: Source = { ...CONFIG_MAPS, only: ROOK_CONFIG };

/** In the version that the cluster prefers. None where it has no such kind. */
async function driverCollections(api: KubeApi): Promise<Collection[]> {
  return (await api.versionsOf(CSI_GROUP)).slice(0, 1).map((version) => collection(version, "Driver", "drivers"));
}

export async function ledgerSources(api: KubeApi): Promise<Source[]> {
  return [SUBSCRIPTIONS, ROOK_CONFIGS, ...(await driverCollections(api)), STORAGE_CLUSTERS];
}

async function readDrivers(api: KubeApi): Promise<{ served?: Collection; drivers: KubeObject[] }> {
  const [served] = await driverCollections(api);
  return { served, drivers: served ? await api.list(served) : [] };
}

/** Rook and a bare ceph-csi-operator have Drivers too. ODF's belong to the settings of ocs-client-operator. */
function isOdfsDriver(driver: KubeObject): boolean {
  return ownerOfKind(driver, CONFIG_MAPS.kind) === `${CLIENT_PACKAGE}-config`;
}

/** The Subscriptions to odf-operator, or else to ocs-client-operator, which is otherwise one of its children. */
function parentsAmong(subscriptions: readonly Subscription[]): Subscription[] {
  const byPackage = Map.groupBy(subscriptions, ({ spec }) => spec.name);
  return byPackage.get(ODF_PACKAGE) ?? byPackage.get(CLIENT_PACKAGE) ?? [];
}

/** The objects that say where ODF is installed. */
interface Site extends Pick<Odf, "namespace" | "subscriptions" | "storageClusters" | "drivers"> {
  parents: Subscription[];
  served?: Collection;
  /** Whether one of those objects is there. Otherwise the namespace is only where ODF was last seen. */
  isAnchored: boolean;
}

async function locate(api: KubeApi, lastSeenIn?: string): Promise<Site | undefined> {
  const [allSubscriptions, allClusters, { served, drivers: allDrivers }] = await Promise.all([
    api.list<Subscription>(SUBSCRIPTIONS),
    api.list<StorageCluster>(STORAGE_CLUSTERS, { keep: ({ status }) => status?.phase !== "Ignored" }),
    readDrivers(api),
  ]);
  const parents = parentsAmong(allSubscriptions);
  const anchor = parents[0] ?? allClusters[0] ?? allDrivers.find(isOdfsDriver);
  const namespace = anchor ? namespaceOf(anchor) : lastSeenIn;
  if (namespace === undefined) return undefined;

  const isHere = (object: KubeObject): boolean => namespaceOf(object) === namespace;
  const [subscriptions, drivers] = [allSubscriptions.filter(isHere), allDrivers.filter(isHere)];
  // ocs-operator does not take up a second StorageCluster with the name of the first.
  const storageClusters = [...allClusters.filter(isHere), ...allClusters].filter(
    (cluster, index, all) => all.findIndex((other) => nameOf(other) === nameOf(cluster)) === index,
  );
  return { namespace, parents, subscriptions, storageClusters, drivers, served, isAnchored: anchor !== undefined };
}

export async function readOdfNamespaces(api: KubeApi): Promise<string[]> {
  const site = await locate(api);
  return site ? namespacesOf(site) : [];
}

/**
 * Finds ODF by the package that its Subscription names, wherever it is installed and whatever its objects are called.
 * With no Subscription, StorageCluster or Driver of its own left, it looks at what remains in `lastSeenIn`.
 */
export async function discoverOdf(api: KubeApi, lastSeenIn?: string, checks = new Checks()): Promise<Discovery> {
  const site = await locate(api, lastSeenIn);
  if (!site) return NO_ODF;
  const { namespace, parents, subscriptions, storageClusters, drivers, served, isAnchored } = site;
  const [parent] = parents;
  const namespaces = namespacesOf(site);
  const release = parseRelease(parent?.status?.installedCSV);
  const configs = served && within(namespace, collection(served.apiVersion, "OperatorConfig", "operatorconfigs"));
  const [workloads, operatorConfig, rookConfig] = await Promise.all([
    listWorkloads(api, namespaces, release, checks),
    configs && api.get<OperatorConfig>(configs, OPERATOR_CONFIG),
    api.get<ConfigMap>(within(namespace, CONFIG_MAPS), ROOK_CONFIG),
  ]);
  // The Subscription is first, because an operator that cannot be scheduled passes nothing on.
  const live = [
    { source: within(namespace, SUBSCRIPTIONS), objects: subscriptions },
    { source: within(namespace, ROOK_CONFIGS), objects: rookConfig ? [rookConfig] : [] },
    ...(served ? [{ source: within(namespace, served), objects: drivers }] : []),
    ...namespaces.map((each) => ({
      source: within(each, STORAGE_CLUSTERS),
      objects: storageClusters.filter((cluster) => namespaceOf(cluster) === each),
    })),
  ];
  if (!isAnchored && !workloads.some(driverServedBy)) return { ...NO_ODF, live };

  const found = { namespace, live, workloads };
  if (!parent || release === undefined)
    return { ...found, obstacle: finding("odfReleaseUnknown", { namespace, isSubscribed: parent !== undefined }) };
  if (release < OLDEST) return { ...found, obstacle: finding("odfTooOld", { release }) };

  const driverDefaults = operatorConfig?.spec?.driverSpecDefaults;
  const odf = { namespace, release, parent, subscriptions, storageClusters, drivers, driverDefaults, rookConfig };
  const twice = finding("odfSubscribedTwice", { name: parent.spec.name, namespaces: parents.map(namespaceOf) });
  return { ...found, odf, obstacle: parents.length > 1 ? twice : upgradeUnderWay(odf), lacks: whatIsLacking(odf) };
}
